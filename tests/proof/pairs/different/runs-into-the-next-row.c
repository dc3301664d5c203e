// A flat subscript reaches the first cell of the next row, which the other order has written.
void f(int n, unsigned *a) {
#if FIRST
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
#else
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
#endif
      a[i * n + j] = a[i * n + j + 1] + 1;
}
