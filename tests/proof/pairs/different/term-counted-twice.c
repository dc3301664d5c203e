// The parts of a reordered sum share a term, so that the sets of terms are equal and the sums are not.
unsigned f(int n, const unsigned *x) {
  unsigned s = 0;
#if FIRST
  for (int i = 0; i < n; i++) s += x[i];
#else
  for (int i = 5000; i < n; i++) s += x[i];
  for (int i = 0; i < n && i <= 5000; i++) s += x[i];
#endif
  return s;
}
