// The Kronecker product, with its four indices apart.
void kronecker(int n, int m, int p, int q, double K[restrict n][p][m][q],
               const double A[restrict n][m], const double B[restrict p][q]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        for (int l = 0; l < q; l++)
          K[i][k][j][l] = A[i][j] * B[k][l];
}
