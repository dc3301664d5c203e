// Wider counters make the second version more defined.
void f(int n, int m, float *a) {
#if FIRST
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
#else
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
#endif
      a[i * m + j] += 1;
}
