// The function is the same, and one whose address it passes on is not.
#include <stdlib.h>
static int order(const void *a, const void *b) {
#if FIRST
  return *(const char *)a - *(const char *)b;
#else
  return *(const char *)b - *(const char *)a;
#endif
}
void f(char *a) { qsort(a, 8, 1, order); }
