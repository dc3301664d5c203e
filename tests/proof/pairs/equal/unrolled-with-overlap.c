// Unrolling with a remainder keeps every access in order, so the arrays may overlap.
void f(int n, double a, const double *x, double *y) {
  int i = 0;
#if !FIRST
  for (; i < n - n % 4; i += 4) {
    y[i] += a * x[i];
    y[i + 1] += a * x[i + 1];
    y[i + 2] += a * x[i + 2];
    y[i + 3] += a * x[i + 3];
  }
#endif
  for (; i < n; i++) y[i] += a * x[i];
}
