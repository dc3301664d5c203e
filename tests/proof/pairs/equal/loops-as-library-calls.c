// Loops that clear and copy become `memset` and `memcpy`.
#include <string.h>
void f(int n, int *restrict count, const double *restrict x, double *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) count[i] = 0, y[i] = x[i];
#else
  if (n <= 0) return;
  memset(count, 0, n * sizeof *count);
  memcpy(y, x, n * sizeof *y);
#endif
}
