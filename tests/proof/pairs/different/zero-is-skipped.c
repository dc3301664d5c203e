// Skipping a factor of zero loses a NaN or an infinity.
void f(int n, double a, const double *restrict x, double *restrict y) {
#if !FIRST
  if (a == 0) return;
#endif
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}
