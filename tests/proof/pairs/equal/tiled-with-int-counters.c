// Tiles counted in `int`. They cannot overflow, since the first version computes n * n - 1.
void f(int n, const float *restrict a, float *restrict b) {
#if FIRST
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
#else
  for (int ii = 0; ii < n; ii += 16)
    for (int jj = 0; jj < n; jj += 16)
      for (int i = ii; i < ii + 16 && i < n; i++)
        for (int j = jj; j < jj + 16 && j < n; j++)
#endif
          b[j * n + i] = a[i * n + j];
}
