// Local `restrict` pointers promise what the arguments do not.
void f(int n, const int *x, int *y) {
#if FIRST
  const int *from = x;
  int *to = y;
#else
  const int *restrict from = x;
  int *restrict to = y;
#endif
  for (int i = 0; i < n; i++) to[i] = from[i];
}
