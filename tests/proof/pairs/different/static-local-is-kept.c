// A static local keeps its value for the next call.
int f(int n) {
  static int last;
  int before = last;
#if FIRST
  for (int i = 0; i < n; i++) last = i;
#endif
  return before;
}
