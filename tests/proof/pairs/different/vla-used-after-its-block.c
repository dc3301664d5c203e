// t is used after its block has ended.
void f(int n, double *restrict a, const double *restrict b) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = b[i];
#else
  if (n <= 0) return;
  double *p;
  { double t[n]; p = t; for (int i = 0; i < n; i++) p[i] = b[i]; }
  { double u[n]; for (int i = 0; i < n; i++) u[i] = 0; for (int i = 0; i < n; i++) a[i] = p[i]; }
#endif
}
