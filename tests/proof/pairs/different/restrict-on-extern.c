// p and q may overlap.
#if FIRST
extern int *p, *q;
#else
extern int *restrict p, *restrict q;
#endif
int f(void) { *p = 1; *q = 2; return *p; }
