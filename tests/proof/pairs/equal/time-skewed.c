// A stencil in place, tiled across its time loop.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
void f(int steps, int n, double *u) {
  if (n < 3) return;
#if FIRST
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
#else
  for (long x = 0; x < (long)n + steps; x += 64)
    for (int t = 0; t < steps; t++)
      for (long i = MAX(1, x - t); i < MIN(n - 1, x + 64 - t); i++)
#endif
        u[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
}
