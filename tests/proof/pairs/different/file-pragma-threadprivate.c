// k is now one for each thread.
int k;
#if FIRST
//1
#else
#pragma omp threadprivate(k)
#endif
int other;
void f(int n, int *restrict a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = k;
}
