// The rows overlap when the stride is less than the width, and then the order matters.
void f(int n, int m, int stride, unsigned *a) {
#if FIRST
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
#else
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++)
#endif
      a[i * stride + j] = i;
}
