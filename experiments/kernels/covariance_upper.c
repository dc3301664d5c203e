// The upper triangle of transpose(X) X, for centred data.
void covariance_upper(int n, int m, double C[restrict m][m], const double X[restrict n][m]) {
  for (int a = 0; a < m; a++)
    for (int b = a; b < m; b++)
      for (int i = 0; i < n; i++)
        C[a][b] += X[i][a] * X[i][b];
}
