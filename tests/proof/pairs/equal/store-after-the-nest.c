// The result may overlap the array, but is stored after the loops in both versions.
void f(int n, double a[n][n], double *last) {
#if FIRST
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] *= 2;
#else
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] *= 2;
#endif
  *last = n;
}
