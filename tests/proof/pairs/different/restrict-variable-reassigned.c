// Both stores go through p, so a may be b; their order is changed.
#if FIRST
void f(int *a, int *b) {
  int *restrict p = a; *p = 1;
  p = b; *p = 2;
}
#else
void f(int *a, int *b) { *b = 2; *a = 1; }
#endif
