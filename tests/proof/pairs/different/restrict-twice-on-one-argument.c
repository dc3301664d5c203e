// p and q are restrict, and overlap.
// options: --no-alias
void f(int n, int *a) {
#if FIRST
  int *p = a; int *q = a;
#else
  int *restrict p = a; int *restrict q = a;
#endif
  for (int i = 1; i < n; i++) p[i] = q[i-1] ^ 1;
}
