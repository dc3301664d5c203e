// One explicit Euler step of the heat equation in a box.
void heat_3d(int n, int m, int p, double V[restrict n][m][p], const double U[restrict n][m][p]) {
  for (int k = 1; k < p - 1; k++)
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++)
        V[i][j][k] = 0.4 * U[i][j][k] + 0.1 * (U[i - 1][j][k] + U[i + 1][j][k] + U[i][j - 1][k] +
                                               U[i][j + 1][k] + U[i][j][k - 1] + U[i][j][k + 1]);
}
