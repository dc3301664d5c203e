// The lower triangle of C += A transpose(A).
void gram_lower(int n, int m, double C[restrict n][n], const double A[restrict n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < m; k++)
        C[i][j] += A[i][k] * A[j][k];
}
