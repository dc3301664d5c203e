// The same step is applied once more, so that no subscript tells the two apart.
unsigned f(int n, unsigned s) {
#if FIRST
  for (long i = 0; i < n; i++)
#else
  for (long i = 0; i < n + (long)n / 100000; i++)
#endif
    s = s * 5 + 1;
  return s;
}
