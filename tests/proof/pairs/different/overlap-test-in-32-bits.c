// The test for overlap counts its bytes in 32 bits.
#include <stdint.h>
void f(int n, const double *x, double *y) {
#if !FIRST
  uintptr_t from = (uintptr_t)x, to = (uintptr_t)y;
  unsigned bytes = n * sizeof(double);
  if (from - to >= bytes && to - from >= bytes) {
    for (int i = n; i > 0; i--) y[i - 1] = x[i - 1] + 1;
    return;
  }
#endif
  for (int i = 0; i < n; i++) y[i] = x[i] + 1;
}
