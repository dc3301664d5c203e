// The first promises nothing when k is 0.
#if FIRST
int f(int k, int *a, int *b) {
  int *restrict p;
#else
int f(int k, int *restrict a, int *b) {
  int *p;
#endif
  if (k) { p = a; *p = 3; return 0; }
  *a = 1; *b = 2; return *a;
}
