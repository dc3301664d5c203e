// `ivdep` is put on a recurrence.
void f(int n, int k, float *a) {
#if !FIRST
#pragma GCC ivdep
#endif
  for (int i = 0; i < n; i++) a[i] = a[i + k] + 1;
}
