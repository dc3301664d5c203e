// A sum in its own order, with the remainder in a `switch` that falls through.
#include <stddef.h>
double f(size_t n, const double *x) {
  double s = 0;
#if FIRST
  for (size_t i = 0; i < n; i++) s += x[i];
#else
  for (size_t left = n / 4; left; left--, x += 4) s = s + x[0] + x[1] + x[2] + x[3];
  switch (n & 3) {
    case 3: s += *x++;
    case 2: s += *x++;
    case 1: s += *x;
  }
#endif
  return s;
}
