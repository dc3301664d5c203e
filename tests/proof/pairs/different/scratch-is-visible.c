// A temporary array is dropped, though the caller can see it.
double t[100];
void f(const double *restrict x, double *restrict y) {
#if FIRST
  for (int i = 0; i < 100; i++) t[i] = x[i] * x[i];
  for (int i = 0; i < 100; i++) y[i] = t[i] + 1;
#else
  for (int i = 0; i < 100; i++) y[i] = x[i] * x[i] + 1;
#endif
}
