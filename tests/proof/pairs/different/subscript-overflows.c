// The flat subscript is computed in `int`, where it was computed in `long`.
void f(int n, int m, char *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
#if FIRST
      a[(long)i * m + j] = 0;
#else
      a[i * m + j] = 0;
#endif
}
