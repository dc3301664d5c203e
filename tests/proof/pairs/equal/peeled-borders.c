// The first and the last iteration are peeled, so that the loop needs no clamp.
void f(int n, const float *restrict x, float *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) y[i] = x[i < n - 1 ? i + 1 : i] - x[i > 0 ? i - 1 : 0];
#else
  if (n <= 0) return;
  y[0] = x[n > 1] - x[0];
  for (int i = 1; i < n - 1; i++) y[i] = x[i + 1] - x[i - 1];
  if (n > 1) y[n - 1] = x[n - 1] - x[n - 2];
#endif
}
