// A square root is taken before its test, and sets `errno`.
#include <errno.h>
#include <math.h>
int f(int n, double *x) {
  errno = 0;
  for (int i = 0; i < n; i++) {
#if FIRST
    x[i] = x[i] >= 0 ? sqrt(x[i]) : 0;
#else
    double root = sqrt(x[i]);
    x[i] = x[i] >= 0 ? root : 0;
#endif
  }
  return errno;
}
