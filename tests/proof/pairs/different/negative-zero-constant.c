// The two zeros compare equal, and are not the same.
void f(int n, double *a) {
  for (int i = 0; i < n; i++)
#if FIRST
    a[i] = 0.0;
#else
    a[i] = -0.0;
#endif
}
