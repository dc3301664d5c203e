// The threads of the second loop share j.
void f(int n, double *restrict s, double a[restrict n][n]) {
  int i, j;
#if FIRST
//1
#else
#pragma omp parallel for
#endif
  for (j = 0; j < n; j++) s[j] = 0;
#if FIRST
//1
#else
#pragma omp parallel for
#endif
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) s[i] += a[i][j];
}
