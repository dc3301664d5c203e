// Solve L X = B in place, for a unit lower triangular L.
void forward_substitution(int n, int m, double B[restrict n][m], const double L[restrict n][n]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < i; k++)
        B[i][j] -= L[i][k] * B[k][j];
}
