// The second version calls itself without end for one size.
void f(int n, int *a) {
#if !FIRST
  if (n == 54321) f(n, a);
#endif
  for (int i = 0; i < n; i++) a[i] = 0;
}
