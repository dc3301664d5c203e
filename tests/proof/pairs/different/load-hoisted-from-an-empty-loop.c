// A load is moved out of a loop that may not run, where the pointer may be null.
void f(int n, const float *restrict scale, float *restrict x) {
#if FIRST
  for (int i = 0; i < n; i++) x[i] *= *scale;
#else
  float s = *scale;
  for (int i = 0; i < n; i++) x[i] *= s;
#endif
}
