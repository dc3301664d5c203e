// The second version never ends for one size.
void f(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = 0;
#if !FIRST
  if (n == 77777)
    for (;;) {}
#endif
}
