// Subscripts become pointers that step.
#include <stddef.h>
void f(size_t rows, size_t cols, const float *restrict a, const float *restrict x, float *restrict y) {
#if FIRST
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < cols; j++) y[i] += a[i * cols + j] * x[j];
#else
  if (cols == 0) return;
  for (; rows--; y++)
    for (const float *p = x, *end = x + cols; p != end;) *y += *a++ * *p++;
#endif
}
