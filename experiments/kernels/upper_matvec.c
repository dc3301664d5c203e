// y += U x for an upper triangular U.
void upper_matvec(int n, double y[restrict n], const double U[restrict n][n],
                  const double x[restrict n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++)
      y[i] += U[i][j] * x[j];
}
