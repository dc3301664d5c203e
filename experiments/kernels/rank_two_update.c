// A += u transpose(v) + w transpose(z).
void rank_two_update(int n, int m, double A[restrict n][m], const double u[restrict n],
                     const double v[restrict m], const double w[restrict n],
                     const double z[restrict m]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      A[i][j] += u[i] * v[j] + w[i] * z[j];
}
