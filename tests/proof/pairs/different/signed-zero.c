// A sum that starts at 0 turns -0 into +0, and one that starts at its first term does not.
void f(int n, double a[restrict n][4], double *restrict y) {
  for (int i = 0; i < n; i++) {
#if FIRST
    double s = 0;
    for (int j = 0; j < 4; j++) s += a[i][j];
#else
    double s = a[i][0];
    for (int j = 1; j < 4; j++) s += a[i][j];
#endif
    y[i] = s;
  }
}
