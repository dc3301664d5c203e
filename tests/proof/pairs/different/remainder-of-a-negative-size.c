// The remainder n & 3 is not zero for a negative n.
void f(int n, int *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = 0;
#else
  int i = 0;
  for (; i < (n & 3); i++) a[i] = 0;
  for (; i < n; i += 4) a[i] = a[i + 1] = a[i + 2] = a[i + 3] = 0;
#endif
}
