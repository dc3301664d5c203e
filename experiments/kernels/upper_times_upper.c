// The product of two upper triangular matrices.
void upper_times_upper(int n, double C[restrict n][n], const double A[restrict n][n],
                       const double B[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      for (int k = i; k <= j; k++)
        C[i][j] += A[i][k] * B[k][j];
}
