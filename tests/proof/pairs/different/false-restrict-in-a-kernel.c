// A kernel takes `restrict` pointers, and is called with two parts of one array that overlap.
#if FIRST
static void add(int n, float *x, const float *y) {
#else
static void add(int n, float *restrict x, const float *restrict y) {
#endif
  for (int i = 0; i < n; i++) x[i] += y[i];
}
void f(int n, float *a) { add(n, a + 1000, a); }
