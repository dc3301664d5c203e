// A floating-point sum in two parts, which needs the permission to reassociate.
// options: --reassociate
double f(int n, const double *x, const double *y) {
  double s = 0;
#if FIRST
  for (int i = 0; i < n; i++) s += x[i] * y[i];
  return s;
#else
  double t = 0;
  int i = 0;
  for (; i + 1 < n; i += 2) s += x[i] * y[i], t += x[i + 1] * y[i + 1];
  if (i < n) s += x[i] * y[i];
  return s + t;
#endif
}
