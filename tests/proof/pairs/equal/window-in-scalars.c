// The three cells of a stencil are handed on in scalars.
void f(int n, const double *restrict x, double *restrict y) {
#if FIRST
  for (int i = 1; i < n - 1; i++) y[i] = x[i - 1] + 2 * x[i] + x[i + 1];
#else
  if (n < 3) return;
  double left = x[0], here = x[1];
  for (int i = 1; i < n - 1; i++) {
    double right = x[i + 1];
    y[i] = left + 2 * here + right;
    left = here;
    here = right;
  }
#endif
}
