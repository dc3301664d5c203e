// Each thread has a k without a value.
void f(int n, int *restrict a) {
  static int k;
  k = n;
#if FIRST
//1
#else
#pragma omp parallel for private(k)
#endif
  for (int i = 0; i < n; i++) a[i] = k;
}
