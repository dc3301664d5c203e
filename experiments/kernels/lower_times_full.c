// C += L B for a lower triangular L.
void lower_times_full(int n, int m, double C[restrict n][m], const double L[restrict n][n],
                      const double B[restrict n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k <= i; k++)
        C[i][j] += L[i][k] * B[k][j];
}
