// Each thread sees k as 0.
void f(int n, int k, int *a) {
#if FIRST
//1
#else
#pragma omp parallel for reduction(+:k)
#endif
  for (int i = 0; i < n; i++) a[i] = k;
}
