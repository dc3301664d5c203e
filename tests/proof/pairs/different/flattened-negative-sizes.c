// Two negative sizes have a positive product.
void f(int n, int m, float *a) {
#if FIRST
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) a[i * m + j] = 0;
#else
  for (long k = 0; k < (long)n * m; k++) a[k] = 0;
#endif
}
