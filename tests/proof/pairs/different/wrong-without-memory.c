// Nothing is done if there is no memory for the copy.
#include <stdlib.h>
void f(const int *restrict x, int *restrict y) {
#if FIRST
  for (int i = 0; i < 64; i++) y[i] = x[i];
#else
  int *copy = malloc(64 * sizeof *copy);
  if (!copy) return;
  for (int i = 0; i < 64; i++) copy[i] = x[i];
  for (int i = 0; i < 64; i++) y[i] = copy[i];
  free(copy);
#endif
}
