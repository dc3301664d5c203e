// optimize: NotProfitable: no schedule that was tried saves 15%, predicted for n=2000, m=2000
// One Jacobi sweep of the five-point Laplacian.
void jacobi_2d(int n, int m, double B[restrict n][m], const double A[restrict n][m]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      B[i][j] = 0.25 * (A[i - 1][j] + A[i + 1][j] + A[i][j - 1] + A[i][j + 1]);
}
