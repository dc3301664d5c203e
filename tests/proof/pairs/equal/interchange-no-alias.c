// An interchange that is right because the arrays are promised to be apart.
// options: --no-alias
#include <stddef.h>
void f(size_t rows, size_t cols, const float *x, float *sum) {
#if FIRST
  for (size_t j = 0; j < cols; j++)
    for (size_t i = 0; i < rows; i++)
#else
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < cols; j++)
#endif
      sum[j] += x[i * cols + j];
}
