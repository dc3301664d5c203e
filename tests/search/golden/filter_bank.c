// vectorize: Vectorized: i runs in vectors
// unroll-and-jam: PartialUnrolled: unrolled f by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.099e+10 to 5.183e+08
// if-long: Guarded: runs only if f x i x t has 4096 iterations
// if-long: Guarded: runs only if i has 8 iterations
// An operand that just fits a cache: many filters slid along one signal.
void filter_bank(int n, int filters, int taps, float Y[restrict filters][n],
                 const float x[restrict n + taps], const float W[restrict filters][taps]) {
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
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    if (POLYLOOP_IS((int long f filters i n t taps Y W x float), "(int long f filters i n t taps Y W x float)") &&
        POLYLOOP_TYPE(filters, int) && POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(taps, int) &&
        POLYLOOP_TYPE(Y, float (*__restrict)[n]) &&
        POLYLOOP_TYPE(W, const float (*__restrict)[taps]) &&
        POLYLOOP_TYPE(x, const float *__restrict) &&
        POLYLOOP_PAYS((double)(long)filters * (double)(long)n * (double)(long)taps >= 4096.0 && (long)n >= 8)) {
      for (long f_1 = 0; f_1 < 4 * (filters >> 2); f_1 += 4) {
        typedef float polyloop_f32 POLYLOOP_VECTOR(float);
        {
          long i_from = 0;
          const long i_to = i_from < n ? n : i_from;
          while (i_to - i_from >= 4 * POLYLOOP_LANES(float)) {
            {
              const long i = i_from;
              if (0 < taps) {
                polyloop_f32 Y_0_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1][i]);
                polyloop_f32 Y_0_v1 = POLYLOOP_LOAD(polyloop_f32, Y[f_1][i + POLYLOOP_LANES(float)]);
                polyloop_f32 Y_0_v2 = POLYLOOP_LOAD(polyloop_f32, Y[f_1][i + 2 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_0_v3 = POLYLOOP_LOAD(polyloop_f32, Y[f_1][i + 3 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_3_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 1][i]);
                polyloop_f32 Y_3_v1 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 1][i + POLYLOOP_LANES(float)]);
                polyloop_f32 Y_3_v2 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 1][i + 2 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_3_v3 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 1][i + 3 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_5_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 2][i]);
                polyloop_f32 Y_5_v1 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 2][i + POLYLOOP_LANES(float)]);
                polyloop_f32 Y_5_v2 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 2][i + 2 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_5_v3 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 2][i + 3 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_7_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 3][i]);
                polyloop_f32 Y_7_v1 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 3][i + POLYLOOP_LANES(float)]);
                polyloop_f32 Y_7_v2 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 3][i + 2 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_7_v3 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 3][i + 3 * POLYLOOP_LANES(float)]);
                for (long t = 0; t < taps; t++) {
                  const polyloop_f32 x_2_v0 = POLYLOOP_LOAD(polyloop_f32, x[t + i]);
                  const polyloop_f32 x_2_v1 = POLYLOOP_LOAD(polyloop_f32, x[t + (i + POLYLOOP_LANES(float))]);
                  const polyloop_f32 x_2_v2 = POLYLOOP_LOAD(polyloop_f32, x[t + (i + 2 * POLYLOOP_LANES(float))]);
                  const polyloop_f32 x_2_v3 = POLYLOOP_LOAD(polyloop_f32, x[t + (i + 3 * POLYLOOP_LANES(float))]);
                  Y_0_v0 += (float)W[f_1][t] * x_2_v0;
                  Y_0_v1 += (float)W[f_1][t] * x_2_v1;
                  Y_0_v2 += (float)W[f_1][t] * x_2_v2;
                  Y_0_v3 += (float)W[f_1][t] * x_2_v3;
                  Y_3_v0 += (float)W[f_1 + 1][t] * x_2_v0;
                  Y_3_v1 += (float)W[f_1 + 1][t] * x_2_v1;
                  Y_3_v2 += (float)W[f_1 + 1][t] * x_2_v2;
                  Y_3_v3 += (float)W[f_1 + 1][t] * x_2_v3;
                  Y_5_v0 += (float)W[f_1 + 2][t] * x_2_v0;
                  Y_5_v1 += (float)W[f_1 + 2][t] * x_2_v1;
                  Y_5_v2 += (float)W[f_1 + 2][t] * x_2_v2;
                  Y_5_v3 += (float)W[f_1 + 2][t] * x_2_v3;
                  Y_7_v0 += (float)W[f_1 + 3][t] * x_2_v0;
                  Y_7_v1 += (float)W[f_1 + 3][t] * x_2_v1;
                  Y_7_v2 += (float)W[f_1 + 3][t] * x_2_v2;
                  Y_7_v3 += (float)W[f_1 + 3][t] * x_2_v3;
                }
                POLYLOOP_STORE(polyloop_f32, Y[f_1][i]) = Y_0_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1][i + POLYLOOP_LANES(float)]) = Y_0_v1;
                POLYLOOP_STORE(polyloop_f32, Y[f_1][i + 2 * POLYLOOP_LANES(float)]) = Y_0_v2;
                POLYLOOP_STORE(polyloop_f32, Y[f_1][i + 3 * POLYLOOP_LANES(float)]) = Y_0_v3;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 1][i]) = Y_3_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 1][i + POLYLOOP_LANES(float)]) = Y_3_v1;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 1][i + 2 * POLYLOOP_LANES(float)]) = Y_3_v2;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 1][i + 3 * POLYLOOP_LANES(float)]) = Y_3_v3;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 2][i]) = Y_5_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 2][i + POLYLOOP_LANES(float)]) = Y_5_v1;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 2][i + 2 * POLYLOOP_LANES(float)]) = Y_5_v2;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 2][i + 3 * POLYLOOP_LANES(float)]) = Y_5_v3;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 3][i]) = Y_7_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 3][i + POLYLOOP_LANES(float)]) = Y_7_v1;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 3][i + 2 * POLYLOOP_LANES(float)]) = Y_7_v2;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 3][i + 3 * POLYLOOP_LANES(float)]) = Y_7_v3;
              }
            }
            i_from += 4 * POLYLOOP_LANES(float);
          }
          while (i_to - i_from >= POLYLOOP_LANES(float)) {
            {
              const long i = i_from;
              if (0 < taps) {
                polyloop_f32 Y_0_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1][i]);
                polyloop_f32 Y_3_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 1][i]);
                polyloop_f32 Y_5_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 2][i]);
                polyloop_f32 Y_7_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f_1 + 3][i]);
                for (long t = 0; t < taps; t++) {
                  const polyloop_f32 x_2_v0 = POLYLOOP_LOAD(polyloop_f32, x[t + i]);
                  Y_0_v0 += (float)W[f_1][t] * x_2_v0;
                  Y_3_v0 += (float)W[f_1 + 1][t] * x_2_v0;
                  Y_5_v0 += (float)W[f_1 + 2][t] * x_2_v0;
                  Y_7_v0 += (float)W[f_1 + 3][t] * x_2_v0;
                }
                POLYLOOP_STORE(polyloop_f32, Y[f_1][i]) = Y_0_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 1][i]) = Y_3_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 2][i]) = Y_5_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f_1 + 3][i]) = Y_7_v0;
              }
            }
            i_from += POLYLOOP_LANES(float);
          }
          for (long i = i_from; i < n; i++) {
            if (0 < taps) {
              float Y_0 = Y[f_1][i];
              float Y_3 = Y[f_1 + 1][i];
              float Y_5 = Y[f_1 + 2][i];
              float Y_7 = Y[f_1 + 3][i];
              for (long t = 0; t < taps; t++) {
                const float x_2 = POLYLOOP_ALONE(x[t + i]);
                Y_0 += POLYLOOP_ALONE(W[f_1][t]) * x_2;
                Y_3 += POLYLOOP_ALONE(W[f_1 + 1][t]) * x_2;
                Y_5 += POLYLOOP_ALONE(W[f_1 + 2][t]) * x_2;
                Y_7 += POLYLOOP_ALONE(W[f_1 + 3][t]) * x_2;
              }
              Y[f_1][i] = Y_0;
              Y[f_1 + 1][i] = Y_3;
              Y[f_1 + 2][i] = Y_5;
              Y[f_1 + 3][i] = Y_7;
            }
          }
        }
      }
      for (long f = POLYLOOP_MAX(0, 4 * (filters >> 2)); f < filters; f++) {
        typedef float polyloop_f32 POLYLOOP_VECTOR(float);
        {
          long i_from = 0;
          const long i_to = i_from < n ? n : i_from;
          while (i_to - i_from >= 4 * POLYLOOP_LANES(float)) {
            {
              const long i = i_from;
              if (0 < taps) {
                polyloop_f32 Y_0_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f][i]);
                polyloop_f32 Y_0_v1 = POLYLOOP_LOAD(polyloop_f32, Y[f][i + POLYLOOP_LANES(float)]);
                polyloop_f32 Y_0_v2 = POLYLOOP_LOAD(polyloop_f32, Y[f][i + 2 * POLYLOOP_LANES(float)]);
                polyloop_f32 Y_0_v3 = POLYLOOP_LOAD(polyloop_f32, Y[f][i + 3 * POLYLOOP_LANES(float)]);
                for (long t = 0; t < taps; t++) {
                  Y_0_v0 += (float)W[f][t] * POLYLOOP_LOAD(polyloop_f32, x[t + i]);
                  Y_0_v1 += (float)W[f][t] * POLYLOOP_LOAD(polyloop_f32, x[t + (i + POLYLOOP_LANES(float))]);
                  Y_0_v2 += (float)W[f][t] * POLYLOOP_LOAD(polyloop_f32, x[t + (i + 2 * POLYLOOP_LANES(float))]);
                  Y_0_v3 += (float)W[f][t] * POLYLOOP_LOAD(polyloop_f32, x[t + (i + 3 * POLYLOOP_LANES(float))]);
                }
                POLYLOOP_STORE(polyloop_f32, Y[f][i]) = Y_0_v0;
                POLYLOOP_STORE(polyloop_f32, Y[f][i + POLYLOOP_LANES(float)]) = Y_0_v1;
                POLYLOOP_STORE(polyloop_f32, Y[f][i + 2 * POLYLOOP_LANES(float)]) = Y_0_v2;
                POLYLOOP_STORE(polyloop_f32, Y[f][i + 3 * POLYLOOP_LANES(float)]) = Y_0_v3;
              }
            }
            i_from += 4 * POLYLOOP_LANES(float);
          }
          while (i_to - i_from >= POLYLOOP_LANES(float)) {
            {
              const long i = i_from;
              if (0 < taps) {
                polyloop_f32 Y_0_v0 = POLYLOOP_LOAD(polyloop_f32, Y[f][i]);
                for (long t = 0; t < taps; t++)
                  Y_0_v0 += (float)W[f][t] * POLYLOOP_LOAD(polyloop_f32, x[t + i]);
                POLYLOOP_STORE(polyloop_f32, Y[f][i]) = Y_0_v0;
              }
            }
            i_from += POLYLOOP_LANES(float);
          }
          for (long i = i_from; i < n; i++) {
            if (0 < taps) {
              float Y_0 = Y[f][i];
              for (long t = 0; t < taps; t++)
                Y_0 += W[f][t] * x[t + i];
              Y[f][i] = Y_0;
            }
          }
        }
      }
    } else {
      for (int f = 0; f < filters; f++)
        for (int i = 0; i < n; i++)
          for (int t = 0; t < taps; t++)
            Y[f][i] += W[f][t] * x[i + t];
    }
  /* polyloop: end */ }
}
