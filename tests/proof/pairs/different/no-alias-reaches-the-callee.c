// g is called with overlapping arrays, and now runs backwards.
// options: --no-alias
#if FIRST
static void g(int n, int *x, const int *y) { for (int i = 0; i < n; i++) x[i] = y[i]; }
#else
static void g(int n, int *x, const int *y) { for (int i = n; i > 0; i--) x[i-1] = y[i-1]; }
#endif
void f(int n, int *a) { g(n, a, a + 1); }
