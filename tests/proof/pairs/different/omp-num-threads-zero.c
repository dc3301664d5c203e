// num_threads is 0 for n < 1000.
void f(int n, double *a) {
#if FIRST
//1
#else
#pragma omp parallel for num_threads(n / 1000) schedule(dynamic, n / 64)
#endif
  for (int i = 0; i < n; i++) a[i] = 1;
}
