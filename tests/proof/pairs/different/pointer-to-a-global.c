// The pointer may point at the global that is loaded once.
double scale;
void f(int n, double *x) {
#if FIRST
  for (int i = 0; i < n; i++) x[i] *= scale;
#else
  double s = scale;
  for (int i = 0; i < n; i++) x[i] *= s;
#endif
}
