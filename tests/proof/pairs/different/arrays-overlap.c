// A loop is reversed, though its arrays may overlap.
void f(int n, const int *x, int *y) {
#if FIRST
  for (int i = 0; i < n; i++) y[i] = x[i];
#else
  for (int i = n; i > 0; i--) y[i - 1] = x[i - 1];
#endif
}
