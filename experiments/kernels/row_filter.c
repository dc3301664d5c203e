// A recurrence's latency: a first-order recursive filter along each row.
void row_filter(int n, int m, double Y[restrict n][m], const double X[restrict n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 1; j < m; j++)
      Y[i][j] = 0.75 * Y[i][j - 1] + X[i][j];
}
