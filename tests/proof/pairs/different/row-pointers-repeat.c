// Two entries of a table may point at the same row.
void f(int n, int m, unsigned *const *restrict rows) {
#if FIRST
  for (int i = 0; i < n; i++)
#else
  for (long i = n - 1L; i >= 0; i--)
#endif
    for (int j = 0; j < m; j++) rows[i][j] = i;
}
