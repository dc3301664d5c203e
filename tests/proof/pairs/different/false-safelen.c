// The dependence is shorter than `safelen` says.
// options: -fopenmp
void f(int n, float *a) {
#if !FIRST
#pragma omp simd safelen(8)
#endif
  for (int i = 7; i < n; i++) a[i] = a[i - 7] + 1;
}
