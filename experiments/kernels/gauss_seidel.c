// A recurrence's latency: one Gauss-Seidel sweep, carried along both axes.
void gauss_seidel(int n, int m, double U[restrict n][m]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      U[i][j] = 0.25 * (U[i - 1][j] + U[i + 1][j] + U[i][j + 1] + U[i][j - 1]);
}
