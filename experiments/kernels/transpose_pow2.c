// Power-of-two strides: a transposition whose source rows share cache sets.
void transpose_pow2(int n, int m, double B[restrict m][n], const double A[restrict n][m]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      B[j][i] = A[i][j];
}
