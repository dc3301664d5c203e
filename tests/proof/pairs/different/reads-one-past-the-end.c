// The next cell is loaded early, also in the last iteration.
void f(int n, const double *restrict x, double *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) y[i] = x[i];
#else
  if (n <= 0) return;
  double next = x[0];
  for (int i = 0; i < n; i++) y[i] = next, next = x[i + 1];
#endif
}
