// malloc_scratch may give the same block twice; the stores are exchanged.
int *malloc_scratch(int);
#if FIRST
void f(int *a) { int *p = malloc_scratch(4); *p = 1; *a = 2; }
#else
void f(int *a) { int *p = malloc_scratch(4); *a = 2; *p = 1; }
#endif
