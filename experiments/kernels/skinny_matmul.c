// Skinny matrices: C += A B with few columns in B.
void skinny_matmul(int n, int m, int p, double C[restrict n][m], const double A[restrict n][p],
                   const double B[restrict p][m]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++)
        C[i][j] += A[i][k] * B[k][j];
}
