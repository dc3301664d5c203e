// It is static, and the file does not use it.
static void f(int n, int *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = 0;
#else
  for (int i = n; i > 0; i--) a[i - 1] = 0;
#endif
}
