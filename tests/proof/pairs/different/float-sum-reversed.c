// A floating-point sum is reordered without permission.
float f(int n, const float *x) {
  float s = 0;
#if FIRST
  for (int i = 0; i < n; i++) s += x[i];
#else
  for (int i = n; i > 0; i--) s += x[i - 1];
#endif
  return s;
}
