// Every thread runs the whole loop.
void f(int n, double *a) {
#if FIRST
//1
#else
#pragma omp parallel
#endif
  {
    for (int i = 0; i < n; i++) a[i] += 1;
  }
}
