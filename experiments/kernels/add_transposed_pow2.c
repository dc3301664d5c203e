// Power-of-two strides: only the majority's rows share cache sets.
void add_transposed_pow2(int n, int m, double C[restrict n][m], const double A[restrict m][n],
                         const double B[restrict m][n]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      C[i][j] = A[j][i] + B[j][i];
}
