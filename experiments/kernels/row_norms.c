// The squared length of each row.
void row_norms(int n, int m, double norm[restrict n], const double X[restrict n][m]) {
  for (int i = 0; i < n; i++) {
    norm[i] = 0;
    for (int j = 0; j < m; j++)
      norm[i] += X[i][j] * X[i][j];
  }
}
