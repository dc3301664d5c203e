// A division whose result is not used may still trap.
void f(int n, int *a) {
  for (int i = 0; i < n; i++) {
#if !FIRST
    int unused = 100 / a[i];
#endif
    a[i] = 1;
  }
}
