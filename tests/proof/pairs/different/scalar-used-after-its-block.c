// t is used after its block has ended.
#if FIRST
int f(int x) { return x; }
#else
static int *get(int x) { return &x; }
int f(int x) { int *p = get(x); return *p; }
#endif
