// A shift whose result is not used goes past the width.
void f(int n, unsigned *a) {
  for (int i = 0; i < n; i++) {
#if FIRST
    a[i] = i < 32 ? 1u << i : 0;
#else
    unsigned bit = 1u << i;
    a[i] = i < 32 ? bit : 0;
#endif
  }
}
