// The last tile of a product lacks its last column, unless that tile is full.
void f(int n, double a[restrict n][n], double b[restrict n][n], double c[restrict n][n]) {
#if FIRST
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
#else
  for (long jj = 0; jj < n; jj += 32)
    for (int i = 0; i < n; i++)
      for (int j = jj; j < (jj + 32 <= n ? jj + 32 : n - 1); j++)
#endif
        for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
