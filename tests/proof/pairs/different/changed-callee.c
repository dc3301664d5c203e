// The function is the same, and one that it calls through another is not.
static unsigned depth(unsigned x) {
#if FIRST
  return x < 2 ? 0 : 1 + depth(x / 2);
#else
  return x < 2 ? 0 : 1 + depth(x / 3);
#endif
}
static unsigned twice(unsigned x) { return 2 * depth(x); }
void f(int n, unsigned *a) {
  for (int i = 0; i < n; i++) a[i] = twice(a[i]);
}
