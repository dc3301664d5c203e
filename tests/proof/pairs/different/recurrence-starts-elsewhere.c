// Every step of the recurrence is the same, and only its start is not.
double f(int n, const double *x) {
#if FIRST
  double s = 1;
#else
  double s = n == 5000 ? 2 : 1;
#endif
  for (int i = 0; i < n; i++) s = s * x[i] + 1;
  return s;
}
