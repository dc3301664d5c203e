// gcc reorders the sum.
#if !FIRST
#pragma GCC optimize("Ofast")
#endif
#include <stddef.h>
float f(int n, const float *a) {
  float s = 0;
  for (int i = 0; i < n; i++) s += a[i];
  return s;
}
