// h is still const, but reads g.
int g;
#if FIRST
__attribute__((const, noinline)) static int h(int x, int k) { return x ^ k; }
int f(int x) { g = 1; int r = h(x, g); g = 2; return r ^ h(x, g); }
#else
__attribute__((const, noinline)) static int h(int x) { return x ^ g; }
int f(int x) { g = 1; int r = h(x); g = 2; return r ^ h(x); }
#endif
