// The second version promises an alignment that the first does not need.
void f(int n, float *a) {
#if !FIRST
  a = __builtin_assume_aligned(a, 64);
#endif
  for (int i = 0; i < n; i++) a[i] = 0;
}
