// The mode-2 product of a tensor and a matrix.
void tensor_times_matrix(int n, int m, int p, int q, double Y[restrict n][q][p],
                         const double X[restrict n][m][p], const double U[restrict q][m]) {
  for (int i = 0; i < n; i++)
    for (int r = 0; r < q; r++)
      for (int k = 0; k < p; k++)
        for (int j = 0; j < m; j++)
          Y[i][r][k] += U[r][j] * X[i][j][k];
}
