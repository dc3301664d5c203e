// A product of variable-length arrays, tiled in all three loops.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
void f(int n, double a[restrict n][n], double b[restrict n][n], double c[restrict n][n]) {
#if FIRST
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
#else
  for (long ii = 0; ii < n; ii += 32)
    for (long kk = 0; kk < n; kk += 32)
      for (long jj = 0; jj < n; jj += 32)
        for (int i = ii; i < MIN(ii + 32, n); i++)
          for (int k = kk; k < MIN(kk + 32, n); k++)
            for (int j = jj; j < MIN(jj + 32, n); j++)
#endif
              c[i][j] += a[i][k] * b[k][j];
}
