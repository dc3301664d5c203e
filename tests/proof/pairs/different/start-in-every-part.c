// Both parts of a sum start from its first value.
// options: --reassociate
double f(int n, double s, const double *x) {
#if FIRST
  for (long i = 0; i < 2L * n; i++) s += x[i];
  return s;
#else
  double t = s;
  for (long i = 0; i < 2L * n; i += 2) s += x[i], t += x[i + 1];
  return s + t;
#endif
}
