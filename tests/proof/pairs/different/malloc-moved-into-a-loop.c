// t does not keep its values from one iteration to the next.
#include <stdlib.h>
int f(const int *a) {
  int r = 0;
#if FIRST
  int *t = malloc(16);
#else
  //0
#endif
  for (int i = 0; a[i]; i++) {
#if FIRST
    //1
#else
    int *t = malloc(16);
#endif
    if (i) r ^= t[a[i-1] & 3];
    t[a[i] & 3] = i;
#if FIRST
    //2
#else
    free(t);
#endif
  }
#if FIRST
  free(t);
#else
  //3
#endif
  return r;
}
