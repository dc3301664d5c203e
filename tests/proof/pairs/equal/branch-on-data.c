// An interchange of a body that branches on its data, and reads through a table.
void f(int n, int m, unsigned char a[restrict n][m], const float *restrict table, float b[restrict n][m]) {
#if FIRST
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
#else
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
#endif
      if (a[i][j] > 3) b[i][j] = table[a[i][j]];
}
