// The unrolled loop's bound wraps when there are no cells.
#include <stddef.h>
void f(size_t n, int *a) {
  size_t i = 0;
#if !FIRST
  for (; i < n - 1; i += 2) a[i] = a[i + 1] = 0;
#endif
  for (; i < n; i++) a[i] = 0;
}
