// Two loops fused, the second one iteration behind.
void f(int n, const double *restrict x, double *restrict t, double *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) t[i] = x[i] * x[i];
  for (int i = 1; i < n - 1; i++) y[i] = t[i - 1] + t[i + 1];
#else
  for (int i = 0; i < n; i++) {
    t[i] = x[i] * x[i];
    if (i >= 2) y[i - 1] = t[i - 2] + t[i];
  }
#endif
}
