// The (min, +) product, a step of all-pairs shortest paths.
void min_plus(int n, int D[restrict n][n], const int A[restrict n][n], const int B[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) {
        int through = A[i][k] + B[k][j];
        D[i][j] = through < D[i][j] ? through : D[i][j];
      }
}
