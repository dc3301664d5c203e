// Centre and scale each column.
void standardize(int n, int m, float Z[restrict n][m], const float X[restrict n][m],
                 const float mean[restrict m], const float scale[restrict m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      Z[i][j] = (X[i][j] - mean[j]) * scale[j];
}
