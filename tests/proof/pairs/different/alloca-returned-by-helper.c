// The block of alloca dies when get returns.
#if !FIRST
static double *get(int n) { return __builtin_alloca(n * sizeof(double)); }
#endif
void f(int n, double *restrict a, const double *restrict b) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = b[i];
#else
  if (n <= 0) return;
  double *p = get(n);
  for (int i = 0; i < n; i++) p[i] = b[i];
  for (int i = 0; i < n; i++) a[i] = p[i];
#endif
}
