// The loops over a triangle, exchanged with their bounds.
void f(int n, double l[restrict n][n], double *restrict x) {
#if FIRST
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) x[i] -= l[i][j] * x[j];
    x[i] /= l[i][i];
  }
#else
  for (int j = 0; j < n; j++) {
    x[j] /= l[j][j];
    for (int i = j + 1; i < n; i++) x[i] -= l[i][j] * x[j];
  }
#endif
}
