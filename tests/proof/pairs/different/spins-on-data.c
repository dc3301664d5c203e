// A loop without effects never ends if a cell is negative.
void f(int n, int *a) {
  for (int i = 0; i < n; i++) {
#if !FIRST
  again:
    if (a[i] < 0) goto again;
#endif
    a[i] = 0;
  }
}
