// A sum of a few bytes cannot overflow in any order.
void f(int n, const unsigned char *restrict a, unsigned char *restrict b) {
  for (int i = 2; i < n; i++)
#if FIRST
    b[i] = (a[i - 2] + 2 * a[i - 1] + a[i]) >> 2;
#else
    b[i] = ((a[i - 1] << 1) + (a[i] + a[i - 2])) >> 2;
#endif
}
