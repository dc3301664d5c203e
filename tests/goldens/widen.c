// passes: widen
void f(int n, int from, long *restrict out) {
  for (int i = 0; i < n; i++)
    out[(unsigned)(i + 2)] = (long)(unsigned)(i + from);
}
