// errno is set in a worker, not in the caller.
#include <math.h>
void f(int n, double *a) {
#if FIRST
//1
#else
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++) a[i] = sqrt(a[i]);
}
