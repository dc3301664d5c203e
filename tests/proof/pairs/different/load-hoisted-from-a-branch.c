// A load that a test of the data guards is done always.
void f(int n, const char *restrict mask, const int *restrict x, int *restrict y) {
  for (int i = 0; i < n; i++) {
#if FIRST
    y[i] = mask[i] ? x[i] : 0;
#else
    int value = x[i];
    y[i] = mask[i] ? value : 0;
#endif
  }
}
