// A sum is kept in a `float` between the steps.
double f(int n, const double *x) {
#if FIRST
  double s = 0;
#else
  float s = 0;
#endif
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}
