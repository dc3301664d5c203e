// Gaussian elimination without pivoting, by columns.
void elimination(int n, double A[restrict n][n]) {
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++)
      A[i][k] /= A[k][k];
    for (int j = k + 1; j < n; j++)
      for (int i = k + 1; i < n; i++)
        A[i][j] -= A[i][k] * A[k][j];
  }
}
