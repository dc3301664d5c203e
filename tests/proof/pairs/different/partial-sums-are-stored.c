// The total is the same in the other order, but the sums on the way are not.
unsigned f(int n, const unsigned *restrict x, unsigned *restrict y) {
  unsigned s = 0;
#if FIRST
  for (int i = 0; i < n; i++) y[i] = s += x[i];
#else
  for (int i = n; i > 0; i--) y[i - 1] = s += x[i - 1];
#endif
  return s;
}
