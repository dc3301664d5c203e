// mul is called in place, against its restrict.
#if FIRST
static void mul(int *r, const int *x) { r[0] = x[1]; r[1] = x[0] ^ 1; }
#else
static void mul(int *restrict r, const int *restrict x) { r[0] = x[1]; r[1] = x[0] ^ 1; }
#endif
int f(int a, int b) { int t[2] = {a, b}; mul(t, t); return t[1]; }
