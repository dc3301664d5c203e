// The function is the same, and one entry of its constant table is not.
#if FIRST
static const int weights[4] = {1, 3, 3, 1};
#else
static const int weights[4] = {1, 3, 2, 1};
#endif
void f(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = weights[i % 4];
}
