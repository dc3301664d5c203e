// A ring of 256 cells is one too few.
void f(int n, const int *restrict x, int *restrict y) {
#if FIRST
  for (int i = 0; i < n; i++) y[i] = x[i] ^ (i < 256 ? 0 : x[i - 256]);
#else
  int ring[256];
  for (int i = 0; i < n; i++) {
    ring[i % 256] = x[i];
    y[i] = x[i] ^ (i < 256 ? 0 : ring[(i - 256) % 256]);
  }
#endif
}
