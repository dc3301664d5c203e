// OpenMP runs every i, not every other.
void f(int n, int *a) {
#if FIRST
//1
#else
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++) { a[i] = 1; i++; }
}
