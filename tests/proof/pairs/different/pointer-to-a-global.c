// The pointer may point at the global that is loaded once.
double scale[4];
void f(int n, double *x) {
#if FIRST
  for (int i = 0; i < n; i++) x[i] *= scale[0];
#else
  double s = scale[0];
  for (int i = 0; i < n; i++) x[i] *= s;
#endif
}
