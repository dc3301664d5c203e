// A statement that cannot be modelled has the same text, and a macro in it has another value.
#if FIRST
#define START 1
#else
#define START 2
#endif
void f(int n, int *a) {
  int value;
  __asm__("" : "=r"(value) : "0"(START));
  for (int i = 0; i < n; i++) a[i] = value;
}
