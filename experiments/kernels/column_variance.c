// The variance of each column about a given mean.
void column_variance(int n, int m, double variance[restrict m], const double X[restrict n][m],
                     const double mean[restrict m]) {
  for (int j = 0; j < m; j++) {
    variance[j] = 0;
    for (int i = 0; i < n; i++)
      variance[j] += (X[i][j] - mean[j]) * (X[i][j] - mean[j]);
    variance[j] /= n;
  }
}
