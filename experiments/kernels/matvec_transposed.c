// y += transpose(A) x.
void matvec_transposed(int n, int m, double y[restrict m], const double A[restrict n][m],
                       const double x[restrict n]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      y[j] += A[i][j] * x[i];
}
