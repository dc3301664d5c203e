// The ends of a ring are peeled, so that no remainder is taken.
void f(int n, const float *restrict a, float *restrict b) {
#if FIRST
  for (int i = 0; i < n; i++) b[i] = a[i] - a[(i + 1) % n];
#else
  if (n < 1) return;
  for (int i = 0; i < n - 1; i++) b[i] = a[i] - a[i + 1];
  b[n - 1] = a[n - 1] - a[0];
#endif
}
