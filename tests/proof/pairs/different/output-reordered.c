// The same lines are printed in another order.
#include <stdio.h>
void f(void) {
#if FIRST
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
#else
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < 3; i++)
#endif
      printf("%d %d\n", i, j);
}
