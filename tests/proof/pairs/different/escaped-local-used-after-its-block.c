// t is read through *s after its block has ended.
int f(int **s, int x, int k) {
#if FIRST
  int t[4];
  { //1
#else
  { int t[4];
#endif
    t[0] = x; s[0] = t; }
  return *s[k];
}
