// s is reset in the loop, so it is no sum.
unsigned f(int n, const unsigned *a) {
  unsigned s = 0;
#if FIRST
//1
#else
#pragma omp parallel for reduction(+:s)
#endif
  for (int i = 0; i < n; i++) { if (a[i] == 0) s = 0; s += a[i]; }
  return s;
}
