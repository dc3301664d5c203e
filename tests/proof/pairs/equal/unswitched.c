// A test on a flag, moved out of the loop.
void f(int n, int adds, const int *x, int *y) {
#if FIRST
  for (int i = 0; i < n; i++)
    if (adds) y[i] += x[i];
    else y[i] = x[i];
#else
  if (adds)
    for (int i = 0; i < n; i++) y[i] += x[i];
  else
    for (int i = 0; i < n; i++) y[i] = x[i];
#endif
}
