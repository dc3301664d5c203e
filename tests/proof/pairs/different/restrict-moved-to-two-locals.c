// p and q are restrict, and overlap.
#if FIRST
void f(int n, int *restrict a) {
  int *p = a; int *q = a;
#else
void f(int n, int *a) {
  int *restrict p = a; int *restrict q = a;
#endif
  for (int i = 1; i < n; i++) p[i] = q[i-1] ^ 1;
}
