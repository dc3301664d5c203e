// Two rows at a time, each with its sum in a scalar.
void f(int n, int m, double a[restrict n][m], const double *restrict x, double *restrict y) {
  int i = 0;
#if !FIRST
  for (; i + 1 < n; i += 2) {
    double s = 0, t = 0;
    for (int j = 0; j < m; j++) {
      s += a[i][j] * x[j];
      t += a[i + 1][j] * x[j];
    }
    y[i] = s;
    y[i + 1] = t;
  }
#endif
  for (; i < n; i++) {
    y[i] = 0;
    for (int j = 0; j < m; j++) y[i] += a[i][j] * x[j];
  }
}
