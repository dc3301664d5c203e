// The vector type needs an alignment of 16 bytes.
typedef float v4 __attribute__((vector_size(16), may_alias));
void f(float *a) {
#if FIRST
  for (int i = 0; i < 64; i++) a[i] = a[i] + a[i];
#else
  for (int i = 0; i < 64; i += 4) *(v4 *)(a + i) = *(v4 *)(a + i) + *(v4 *)(a + i);
#endif
}
