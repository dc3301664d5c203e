// The second version promises that the size is even.
void f(int n, int *a) {
#if !FIRST
  if (n % 2) __builtin_unreachable();
#endif
  for (int i = 0; i < n; i++) a[i] = 0;
}
