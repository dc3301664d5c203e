// The counter is a `short`.
void f(int n, float *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = 0;
#else
  for (short i = 0; i < n; i++) a[i] = 0;
#endif
}
