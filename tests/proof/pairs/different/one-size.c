// The loop is short at one size only.
void f(int n, int m, float *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] += m;
#else
  for (int i = 3L * n == 7L * m + 123456; i < n; i++) a[i] += m;
#endif
}
