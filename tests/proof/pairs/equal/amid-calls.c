// The calls before and after the nest are the same in both versions, and cannot be modelled.
#include <stdio.h>
#include <stdlib.h>
double a[40][40];
void f(const char *text) {
  int n = atoi(text);
  if (n > 40) {
    fprintf(stderr, "%d is too large\n", n);
    return;
  }
#if FIRST
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
#else
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
#endif
      a[i][j] *= 0.5;
  printf("%g\n", a[0][0]);
}
