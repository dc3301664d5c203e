// The sum and the sum of squares of each column.
void column_sums(int n, int m, double sum[restrict m], double squares[restrict m],
                 const double X[restrict n][m]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      sum[j] += X[i][j];
      squares[j] += X[i][j] * X[i][j];
    }
}
