// A cell that was only read is written back, though it may be constant.
void f(int n, int *a) {
  for (int i = 0; i < n; i++)
#if FIRST
    if (a[i] < 0) a[i] = 0;
#else
    a[i] = a[i] < 0 ? 0 : a[i];
#endif
}
