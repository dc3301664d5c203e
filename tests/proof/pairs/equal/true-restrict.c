// A kernel takes `restrict` pointers, and is called with two different globals.
float a[500], b[500];
#if FIRST
void f(int n) {
  for (int i = 0; i < n; i++) a[i] += b[i];
}
#else
static void add(int n, float *restrict x, const float *restrict y) {
  for (int i = 0; i < n; i++) x[i] += y[i];
}
void f(int n) { add(n, a, b); }
#endif
