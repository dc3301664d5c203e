// The second version adds a parallel loop and `ivdep`, and both promises hold.
// options: -fopenmp
void f(int n, int m, float a[restrict n][m], const float *restrict x) {
#if !FIRST
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++)
#if !FIRST
#pragma GCC ivdep
#endif
    for (int j = 0; j < m; j++) a[i][j] += x[j];
}
