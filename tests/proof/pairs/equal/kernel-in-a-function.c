// The inner loop is moved into a function of its own.
#if !FIRST
__attribute__((noinline)) static double dot(int n, const double *x, const double *y) {
  double s = 0;
  for (int i = 0; i < n; i++) s += x[i] * y[i];
  return s;
}
#endif
void f(int n, int m, double a[n][m], const double *x, double *y) {
  for (int i = 0; i < n; i++) {
#if FIRST
    double s = 0;
    for (int j = 0; j < m; j++) s += a[i][j] * x[j];
    y[i] = s;
#else
    y[i] = dot(m, a[i], x);
#endif
  }
}
