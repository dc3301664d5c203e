// A reduction clause reorders a floating-point sum without permission.
// options: -fopenmp
double f(int n, const double *x) {
  double s = 0;
#if !FIRST
#pragma omp parallel for reduction(+ : s)
#endif
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}
