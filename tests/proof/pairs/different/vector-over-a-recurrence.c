// A vector loads all its lanes before it stores any.
typedef float v4 __attribute__((vector_size(16), aligned(4), may_alias));
void f(float *a) {
#if FIRST
  for (int i = 0; i < 64; i++) a[i + 3] = a[i] + a[i];
#else
  for (int i = 0; i < 64; i += 4) *(v4 *)(a + i + 3) = *(v4 *)(a + i) + *(v4 *)(a + i);
#endif
}
