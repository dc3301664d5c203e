// A division is moved out of a loop that may not run.
void f(int n, int p, int q, int *a) {
#if FIRST
  for (int i = 0; i < n; i++) a[i] = p / q;
#else
  int ratio = p / q;
  for (int i = 0; i < n; i++) a[i] = ratio;
#endif
}
