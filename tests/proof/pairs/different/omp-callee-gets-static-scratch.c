// The threads share the scratch of row.
static void row(double *restrict a, const double *restrict b) {
#if FIRST
  for (int j = 0; j < 64; j++) a[j] = b[j] * 2;
#else
  static double t[64];
  for (int j = 0; j < 64; j++) t[j] = b[j] * 2;
  for (int j = 0; j < 64; j++) a[j] = t[j];
#endif
}
void f(int n, double a[restrict][64], const double b[restrict][64]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) row(a[i], b[i]);
}
