// C += transpose(A) B.
void matmul_tn(int n, int m, int p, double C[restrict n][m], const double A[restrict p][n],
               const double B[restrict p][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += A[k][i] * B[k][j];
}
