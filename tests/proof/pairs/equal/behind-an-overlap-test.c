// The loop is reversed only if a test finds the arrays apart.
#include <stdint.h>
void f(int n, const int *x, int *y) {
#if !FIRST
  uintptr_t from = (uintptr_t)x, to = (uintptr_t)y, bytes = n * sizeof(int);
  if (from + bytes <= to || to + bytes <= from) {
    for (int i = n; i > 0; i--) y[i - 1] = x[i - 1] ^ 5;
    return;
  }
#endif
  for (int i = 0; i < n; i++) y[i] = x[i] ^ 5;
}
