// The copy fits its local array only up to some size.
void f(int n, const float *restrict x, float *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) y[i] = x[i];
#else
  float copy[4096];
  for (int i = 0; i < n; i++) copy[i] = x[i];
  for (int i = 0; i < n; i++) y[i] = copy[i];
#endif
}
