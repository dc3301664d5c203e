// The compiler may fuse the second, so that x * y - x * y is no longer zero.
static double cross(double a, double b) {
#pragma STDC FP_CONTRACT OFF
  return a * b - b * a;
}
void f(int n, const double *restrict x, double *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) y[i] = cross(x[i], y[i]);
#else
  for (int i = 0; i < n; i++) y[i] = x[i] * y[i] - y[i] * x[i];
#endif
}
