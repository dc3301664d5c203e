// The second version adds `restrict` to arguments that may overlap.
#if FIRST
void f(int n, const int *x, int *y) {
#else
void f(int n, const int *restrict x, int *restrict y) {
#endif
  for (int i = 0; i < n; i++) y[i] = x[i];
}
