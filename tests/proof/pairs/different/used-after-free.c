// The copy is freed before it is read.
#include <stdlib.h>
void f(const int *restrict x, int *restrict y) {
#if !FIRST
  int *copy = malloc(64 * sizeof *copy);
  if (copy) {
    for (int i = 0; i < 64; i++) copy[i] = x[i];
    free(copy);
    for (int i = 0; i < 64; i++) y[i] = copy[i];
    return;
  }
#endif
  for (int i = 0; i < 64; i++) y[i] = x[i];
}
