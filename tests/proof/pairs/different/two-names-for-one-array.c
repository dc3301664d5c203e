// Two globals are the same memory.
int a[100];
extern int b[100] __attribute__((alias("a")));
void f(void) {
#if FIRST
  for (int i = 1; i < 100; i++) a[i] = b[i - 1];
#else
  for (int i = 99; i > 0; i--) a[i] = b[i - 1];
#endif
}
