// a[i] gets b[i] added, not assigned.
void f(int n, int *restrict a, const int *restrict b) {
#if FIRST
//1
#else
#pragma omp parallel for reduction(+:a[0:n])
#endif
  for (int i = 0; i < n; i++) a[i] = b[i];
}
