// A transposed copy from `malloc`, and the plain loops if there is no memory.
#include <stdlib.h>
void f(int n, const double *restrict a, const double *restrict b, double *restrict c) {
#if !FIRST
  double *t = n > 0 ? malloc(sizeof(double) * n * n) : NULL;
  if (t) {
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) t[j * n + k] = b[k * n + j];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * t[j * n + k];
    free(t);
    return;
  }
#endif
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}
