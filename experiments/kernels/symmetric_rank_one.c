// The lower triangle of A += x transpose(x).
void symmetric_rank_one(int n, double A[restrict n][n], const double x[restrict n]) {
  for (int j = 0; j < n; j++)
    for (int i = j; i < n; i++)
      A[i][j] += x[i] * x[j];
}
