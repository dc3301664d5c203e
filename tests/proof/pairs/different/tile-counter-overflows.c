// The step of the tile loop overflows when n is near the largest `int`.
void f(int n, char *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = 1;
#else
  for (int t = 0; t < n; t += 64)
    for (int i = t; i < n && i - t < 64; i++) a[i] = 1;
#endif
}
