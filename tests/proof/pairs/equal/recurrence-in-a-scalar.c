// The last value of a recurrence is kept, and not loaded again.
void f(int n, float k, float *y) {
#if FIRST
  for (int i = 1; i < n; i++) y[i] += k * y[i - 1];
#else
  if (n < 2) return;
  float last = y[0];
  for (int i = 1; i < n; i++) y[i] = last = y[i] + k * last;
#endif
}
