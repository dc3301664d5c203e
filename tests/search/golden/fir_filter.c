// interchange: Interchanged: ordered the loops as t, i
// vectorize: Vectorized: i runs in vectors
// tile: Tiled: tiled i by 2048
// unroll-and-jam: PartialUnrolled: 4 iterations of t at a time
// if-long: Guarded: only from 625 iterations of i, t
// optimize: Optimized: about 33 times as fast, predicted for n=20000, taps=20000
// A very short loop: a filter with few taps.
void fir_filter(int n, int taps, float y[restrict n], const float x[restrict n + taps],
                const float c[restrict taps]) {
  { /* polyloop: begin */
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
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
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
    typedef float polyloop_f32 POLYLOOP_VECTOR(float);
    if (POLYLOOP_IS((int long i n t taps y c x float), "(int long i n t taps y c x float)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(taps, int) &&
        POLYLOOP_TYPE(y, float *__restrict) && POLYLOOP_TYPE(c, const float *__restrict) &&
        POLYLOOP_TYPE(x, const float *__restrict) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)taps >= 625.0)) {
      if (taps >= 1) {
        for (long i_tile = 0; i_tile < n; i_tile += 2048) {
          for (long t_1 = 0; t_1 < 4 * (taps / 4); t_1 += 4) {
            const long i_end = POLYLOOP_MIN(n, i_tile + 2048);
            if (i_tile < i_end) {
              const float c_1 = c[t_1];
              const float c_3 = c[t_1 + 1];
              const float c_5 = c[t_1 + 2];
              const float c_7 = c[t_1 + 3];
              long i_from = i_tile;
              const long i_to = i_from < i_end ? i_end : i_from;
              while (i_to - i_from >= POLYLOOP_LANES(float)) {
                {
                  const long i = i_from;
                  polyloop_f32 y_0_v0 = POLYLOOP_LOAD(polyloop_f32, y[i]);
                  y_0_v0 += (float)c_1 * POLYLOOP_LOAD(polyloop_f32, x[t_1 + i]);
                  y_0_v0 += (float)c_3 * POLYLOOP_LOAD(polyloop_f32, x[t_1 + i + 1]);
                  y_0_v0 += (float)c_5 * POLYLOOP_LOAD(polyloop_f32, x[t_1 + i + 2]);
                  y_0_v0 += (float)c_7 * POLYLOOP_LOAD(polyloop_f32, x[t_1 + i + 3]);
                  POLYLOOP_STORE(polyloop_f32, y[i]) = y_0_v0;
                }
                i_from += POLYLOOP_LANES(float);
              }
              for (long i = i_from; i < i_end; i++) {
                float y_0 = y[i];
                y_0 += c_1 * x[t_1 + i];
                y_0 += c_3 * x[t_1 + i + 1];
                y_0 += c_5 * x[t_1 + i + 2];
                y_0 += c_7 * x[t_1 + i + 3];
                y[i] = y_0;
              }
            }
          }
          for (long t = taps - taps % 4; t < taps; t++) {
            const long i_end = POLYLOOP_MIN(n, i_tile + 2048);
            if (i_tile < i_end) {
              const float c_1 = c[t];
              long i_from = i_tile;
              const long i_to = i_from < i_end ? i_end : i_from;
              while (i_to - i_from >= POLYLOOP_LANES(float)) {
                {
                  const long i = i_from;
                  POLYLOOP_STORE(polyloop_f32, y[i]) = POLYLOOP_LOAD(polyloop_f32, y[i]) + (float)c_1 * POLYLOOP_LOAD(polyloop_f32, x[t + i]);
                }
                i_from += POLYLOOP_LANES(float);
              }
              for (long i = i_from; i < i_end; i++)
                y[i] += c_1 * x[t + i];
            }
          }
        }
      }
    } else {
      for (int i = 0; i < n; i++)
        for (int t = 0; t < taps; t++)
          y[i] += c[t] * x[i + t];
    }
  /* polyloop: end */ }
}
