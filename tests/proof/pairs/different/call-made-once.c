// A call with the same arguments gives another result each time.
#include <stdlib.h>
void f(int *a) {
#if FIRST
  for (int i = 0; i < 8; i++) a[i] = rand();
#else
  int value = rand();
  for (int i = 0; i < 8; i++) a[i] = value;
#endif
}
