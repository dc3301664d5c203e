// A loop over a constant table becomes its constants.
static const double weight[3] = {0.25, 0.5, 0.125};
void f(int n, const double *restrict a, double *restrict b) {
  for (int i = 2; i < n; i++) {
#if FIRST
    for (int k = 0; k < 3; k++) b[i] += weight[k] * a[i - k];
#else
    b[i] = b[i] + 0.25 * a[i] + 0.5 * a[i - 1] + 0.125 * a[i - 2];
#endif
  }
}
