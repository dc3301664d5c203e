// With a = {0, -1}, `errno` ends as EDOM in the first and as ERANGE in the second.
#include <math.h>
void f(int n, double *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = log(a[i]);
#else
  for (int i = n; i > 0; i--) a[i - 1] = log(a[i - 1]);
#endif
}
