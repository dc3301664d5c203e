// With a stride of 0, the last store wins.
void f(int n, int stride, int *a) {
#if FIRST
  for (long i = 0; i < n; i++) a[i * stride] = i;
#else
  for (long i = n - 1L; i >= 0; i--) a[i * stride] = i;
#endif
}
