// Only the text that is printed differs.
#include <stdio.h>
void f(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = 0;
#if FIRST
  puts("done");
#else
  puts("dune");
#endif
}
