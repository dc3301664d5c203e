// A call sees a local array before it is filled, and not after.
#include <stdio.h>
void f(void) {
  char text[9] = "........";
#if FIRST
  for (int i = 0; i < 8; i++) text[i] = 'x';
  puts(text);
#else
  puts(text);
  for (int i = 0; i < 8; i++) text[i] = 'x';
#endif
}
