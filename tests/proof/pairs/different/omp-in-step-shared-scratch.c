// The threads share the buffer t.
double g(double);
void f(int n, double *restrict a, const double *restrict b) {
#if FIRST
  //0
#else
  static double t[8];
#endif
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double s = 0;
#if FIRST
    for (int j = 0; j < 8; j++) s += b[i] * j;
#else
    for (int j = 0; j < 8; j++) t[j] = b[i] * j;
    for (int j = 0; j < 8; j++) s += t[j];
#endif
    a[i] = g(s);
  }
}
