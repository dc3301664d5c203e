// The calls can set `errno` in two ways, and keep their order.
#include <math.h>
void f(int n, double *a) {
  int i = 0;
#if !FIRST
  for (; i + 1 < n; i += 2) a[i] = log(a[i]), a[i + 1] = log(a[i + 1]);
#endif
  for (; i < n; i++) a[i] = log(a[i]);
}
