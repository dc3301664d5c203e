// Prefix sums down each column.
void column_scan(int n, int m, double S[restrict n][m]) {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++)
      S[i][j] += S[i - 1][j];
}
