// Other threads read their own k.
_Thread_local int k;
void f(int n, int *restrict a) {
#if FIRST
//1
#else
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++) a[i] = k;
}
