// Two indices may be equal, and then the last store wins.
void f(int n, const int *restrict at, int *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) y[at[i]] = i;
#else
  for (int i = n; i-- > 0;) y[at[i]] = i;
#endif
}
