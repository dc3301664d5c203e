// A loop in gcc's vector types, with a scalar remainder.
typedef float v4 __attribute__((vector_size(16), aligned(4), may_alias));
void f(int n, float a, const float *restrict x, float *restrict y) {
  int i = 0;
#if !FIRST
  v4 scale = {a, a, a, a};
  for (; i < n / 4 * 4; i += 4) *(v4 *)(y + i) = scale * *(const v4 *)(x + i) + *(v4 *)(y + i);
#endif
  for (; i < n; i++) y[i] = a * x[i] + y[i];
}
