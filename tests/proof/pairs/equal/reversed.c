// A loop run backward, in the usual way for an unsigned counter.
#include <stddef.h>
void f(size_t n, float s, float *x) {
#if FIRST
  for (size_t i = 0; i < n; i++)
#else
  for (size_t i = n; i-- > 0;)
#endif
    x[i] *= s;
}
