// The allocation counts cells, and not bytes.
#include <stdlib.h>
void f(int n, const int *restrict x, int *restrict y) {
#if !FIRST
  int *copy = n > 0 ? malloc(n + 4096L) : 0;
  if (copy) {
    for (int i = 0; i < n; i++) copy[i] = x[i];
    for (int i = 0; i < n; i++) y[i] = copy[i];
    free(copy);
    return;
  }
#endif
  for (int i = 0; i < n; i++) y[i] = x[i];
}
