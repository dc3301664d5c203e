// Two steps at a time, in place of pointers that are exchanged.
void f(int steps, int n, float *restrict a, float *restrict b) {
#if FIRST
  float *from = a, *to = b;
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++) to[i] = from[i - 1] + from[i];
    float *old = from;
    from = to, to = old;
  }
#else
  for (long t = 0; t < steps; t += 2) {
    for (int i = 1; i < n; i++) b[i] = a[i - 1] + a[i];
    if (t + 1 < steps)
      for (int i = 1; i < n; i++) a[i] = b[i - 1] + b[i];
  }
#endif
}
