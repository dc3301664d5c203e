// vectorize: Vectorized: i runs in vectors
// optimize: Optimized: [locality] the cost falls from 1.62e+09 to 5.074e+07
// if-long: Guarded: runs only if i x t has 4096 iterations
// if-long: Guarded: runs only if i has 8 iterations
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
#if defined(__AVX512F__)
#define POLYLOOP_LANES(type) (64 / (int)sizeof(type))
#elif defined(__AVX__)
#define POLYLOOP_LANES(type) (32 / (int)sizeof(type))
#else
#define POLYLOOP_LANES(type) (16 / (int)sizeof(type))
#endif
#define POLYLOOP_VECTOR(type) \
  __attribute__((vector_size(POLYLOOP_LANES(type) * sizeof(type)), \
                 aligned(sizeof(type)), may_alias))
#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))
#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))
#define POLYLOOP_QUOTE(code) #code
#define POLYLOOP_TEXT(code) POLYLOOP_QUOTE(code)
#define POLYLOOP_IS(code, text) (__builtin_strcmp(POLYLOOP_TEXT(code), text) == 0)
#define POLYLOOP_TYPE(x, type) \
  __builtin_types_compatible_p(__typeof__(x) *, __typeof__(type) *)
#ifdef POLYLOOP_ALWAYS
#define POLYLOOP_PAYS(test) 1
#else
#define POLYLOOP_PAYS(test) (test)
#endif
#define POLYLOOP_CELLS(pointer) ((void *)(__UINTPTR_TYPE__)(pointer))
/* polyloop: end */

/* polyloop: begin */
POLYLOOP_KERNEL void polyloop_kernel_fir_filter(int n, int taps, float *__restrict y,
    float *__restrict x, float *__restrict c) {
  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
  {
    long i_from = 0;
    const long i_to = i_from < n ? n : i_from;
    while (i_to - i_from >= 4 * POLYLOOP_LANES(float)) {
      {
        const long i = i_from;
        if (0 < taps) {
          polyloop_f32 y_0_v0 = POLYLOOP_LOAD(polyloop_f32, y[i]);
          polyloop_f32 y_0_v1 = POLYLOOP_LOAD(polyloop_f32, y[i + POLYLOOP_LANES(float)]);
          polyloop_f32 y_0_v2 = POLYLOOP_LOAD(polyloop_f32, y[i + 2 * POLYLOOP_LANES(float)]);
          polyloop_f32 y_0_v3 = POLYLOOP_LOAD(polyloop_f32, y[i + 3 * POLYLOOP_LANES(float)]);
          for (long t = 0; t < taps; t++) {
            y_0_v0 += (float)c[t] * POLYLOOP_LOAD(polyloop_f32, x[t + i]);
            y_0_v1 += (float)c[t] * POLYLOOP_LOAD(polyloop_f32, x[t + (i + POLYLOOP_LANES(float))]);
            y_0_v2 += (float)c[t] * POLYLOOP_LOAD(polyloop_f32, x[t + (i + 2 * POLYLOOP_LANES(float))]);
            y_0_v3 += (float)c[t] * POLYLOOP_LOAD(polyloop_f32, x[t + (i + 3 * POLYLOOP_LANES(float))]);
          }
          POLYLOOP_STORE(polyloop_f32, y[i]) = y_0_v0;
          POLYLOOP_STORE(polyloop_f32, y[i + POLYLOOP_LANES(float)]) = y_0_v1;
          POLYLOOP_STORE(polyloop_f32, y[i + 2 * POLYLOOP_LANES(float)]) = y_0_v2;
          POLYLOOP_STORE(polyloop_f32, y[i + 3 * POLYLOOP_LANES(float)]) = y_0_v3;
        }
      }
      i_from += 4 * POLYLOOP_LANES(float);
    }
    while (i_to - i_from >= POLYLOOP_LANES(float)) {
      {
        const long i = i_from;
        if (0 < taps) {
          polyloop_f32 y_0_v0 = POLYLOOP_LOAD(polyloop_f32, y[i]);
          for (long t = 0; t < taps; t++)
            y_0_v0 += (float)c[t] * POLYLOOP_LOAD(polyloop_f32, x[t + i]);
          POLYLOOP_STORE(polyloop_f32, y[i]) = y_0_v0;
        }
      }
      i_from += POLYLOOP_LANES(float);
    }
    for (long i = i_from; i < n; i++) {
      if (0 < taps) {
        float y_0 = y[i];
        for (long t = 0; t < taps; t++)
          y_0 += c[t] * x[t + i];
        y[i] = y_0;
      }
    }
  }
}
/* polyloop: end */

// A very short loop: a filter with few taps.
void fir_filter(int n, int taps, float y[restrict n], const float x[restrict n + taps],
                const float c[restrict taps]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long i n t taps y c x float), "(int long i n t taps y c x float)") &&
      POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(taps, int) &&
      POLYLOOP_TYPE(y, float *__restrict) && POLYLOOP_TYPE(c, const float *__restrict) &&
      POLYLOOP_TYPE(x, const float *__restrict) &&
      POLYLOOP_PAYS((double)(long)n * (double)(long)taps >= 4096.0 && (long)n >= 8)) {
    polyloop_kernel_fir_filter(n, taps, POLYLOOP_CELLS(y), POLYLOOP_CELLS(x), POLYLOOP_CELLS(c));
  } else {
  for (int i = 0; i < n; i++)
    for (int t = 0; t < taps; t++)
      y[i] += c[t] * x[i + t];
  }
  /* polyloop: end */ }
}
