// Sums and products on one variable do not commute, even with the permission to reassociate.
// options: --reassociate
double f(int n, const double *x) {
  double s = 1;
#if FIRST
  for (int i = 0; i < n; i++) s += x[i], s *= x[i];
#else
  for (int i = 0; i < n; i++) s += x[i];
  for (int i = 0; i < n; i++) s *= x[i];
#endif
  return s;
}
