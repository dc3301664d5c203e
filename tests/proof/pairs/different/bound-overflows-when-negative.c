// The bound n - 1 overflows for the least `int`, where the first version does nothing.
void f(int n, int *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = i;
#else
  for (int i = 0; i <= n - 1; i++) a[i] = i;
#endif
}
