// A matrix product on flat arrays, with its two inner loops exchanged.
void f(int n, const double *restrict a, const double *restrict b, double *restrict c) {
  for (int i = 0; i < n; i++)
#if FIRST
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
#else
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
#endif
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
