// Power-of-two strides: a cyclic permutation of a tensor's axes.
void rotate_axes_pow2(int n, int m, int p, float B[restrict p][n][m],
                      const float A[restrict n][m][p]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        B[k][i][j] = A[i][j][k];
}
