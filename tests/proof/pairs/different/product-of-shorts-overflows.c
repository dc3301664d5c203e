// 65535 * 65535 does not fit an `int`.
void f(int n, const unsigned short *restrict a, unsigned *restrict b) {
  for (int i = 0; i < n; i++)
#if FIRST
    b[i] = (unsigned)a[i] * a[i];
#else
    b[i] = a[i] * a[i];
#endif
}
