// The last positive value is not the greatest.
int f(int n, const int *a) {
  int m = 0;
#if FIRST
//1
#else
#pragma omp parallel for reduction(max:m)
#endif
  for (int i = 0; i < n; i++) if (a[i] > 0) m = a[i];
  return m;
}
