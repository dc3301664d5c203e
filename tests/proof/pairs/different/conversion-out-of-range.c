// A number is converted before the test that it fits.
void f(int n, const double *restrict x, int *restrict y) {
  for (int i = 0; i < n; i++) {
#if FIRST
    y[i] = x[i] > 0 && x[i] < 1000 ? (int)x[i] : 0;
#else
    int whole = (int)x[i];
    y[i] = x[i] > 0 && x[i] < 1000 ? whole : 0;
#endif
  }
}
