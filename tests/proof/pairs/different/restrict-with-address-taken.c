// p is restrict and may overlap b.
#if FIRST
int f(int *a, int *b) { int *p = a; int *volatile z; void *w[2]; w[*b & 1] = &p; *p = 1; *b = 2; return *p; }
#else
int f(int *a, int *b) { int *restrict p = a; int *volatile z; void *w[2]; w[*b & 1] = &p; *p = 1; *b = 2; return *p; }
#endif
