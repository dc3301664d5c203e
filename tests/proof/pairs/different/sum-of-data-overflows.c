// A sum that wrapped now overflows.
void f(int n, int *a) {
  for (int i = 0; i < n; i++)
#if FIRST
    a[i] = (int)((unsigned)a[i] + 1u);
#else
    a[i] = a[i] + 1;
#endif
}
