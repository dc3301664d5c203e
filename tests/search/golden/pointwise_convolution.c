// distribute: Distributed: the statements around loop c get loops of their own
// interchange: Interchanged: ordered the loops as o, c, x
// vectorize: Vectorized: x runs in vectors
// tile: Tiled: tiled o, c, x by 64 x 64 x 1024
// unroll-and-jam: PartialUnrolled: unrolled o by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled c by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 4.931e+10 to 4.968e+08
// if-long: Guarded: runs only if x x o x c has 4096 iterations
// if-long: Guarded: runs only if x has 8 iterations
// A 1 by 1 convolution with a bias, channels first.
void pointwise_convolution(int outputs, int inputs, int pixels, float Y[restrict outputs][pixels],
                           const float X[restrict inputs][pixels],
                           const float W[restrict outputs][inputs],
                           const float bias[restrict outputs]) {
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
    if (POLYLOOP_IS((int long x pixels o outputs Y bias c inputs W X), "(int long x pixels o outputs Y bias c inputs W X)") &&
        POLYLOOP_IS((float), "(float)") && POLYLOOP_TYPE(pixels, int) &&
        POLYLOOP_TYPE(outputs, int) && POLYLOOP_TYPE(Y, float (*__restrict)[pixels]) &&
        POLYLOOP_TYPE(bias, const float *__restrict) && POLYLOOP_TYPE(inputs, int) &&
        POLYLOOP_TYPE(W, const float (*__restrict)[inputs]) &&
        POLYLOOP_TYPE(X, const float (*__restrict)[pixels]) &&
        POLYLOOP_PAYS((double)(long)pixels * (double)(long)outputs * (double)(long)inputs >= 4096.0 && (long)pixels >= 8)) {
      for (long x = 0; x < pixels; x++)
        for (long o = 0; o < outputs; o++)
          Y[o][x] = bias[o];
      for (long o_tile = 0; o_tile < outputs; o_tile += 64)
        for (long c_tile = 0; c_tile < inputs; c_tile += 64)
          for (long x_tile = 0; x_tile < pixels; x_tile += 1024) {
            for (long o_1 = o_tile; o_1 < POLYLOOP_MIN(outputs - 3, o_tile + 64); o_1 += 4) {
              for (long c_1 = c_tile; c_1 < POLYLOOP_MIN(inputs - 3, c_tile + 64); c_1 += 4) {
                const long x_end = POLYLOOP_MIN(pixels, x_tile + 1024);
                if (x_tile < x_end) {
                  const float W_1 = W[o_1][c_1];
                  const float W_3 = W[o_1][c_1 + 1];
                  const float W_5 = W[o_1][c_1 + 2];
                  const float W_7 = W[o_1][c_1 + 3];
                  const float W_10 = W[o_1 + 1][c_1];
                  const float W_11 = W[o_1 + 1][c_1 + 1];
                  const float W_12 = W[o_1 + 1][c_1 + 2];
                  const float W_13 = W[o_1 + 1][c_1 + 3];
                  const float W_15 = W[o_1 + 2][c_1];
                  const float W_16 = W[o_1 + 2][c_1 + 1];
                  const float W_17 = W[o_1 + 2][c_1 + 2];
                  const float W_18 = W[o_1 + 2][c_1 + 3];
                  const float W_20 = W[o_1 + 3][c_1];
                  const float W_21 = W[o_1 + 3][c_1 + 1];
                  const float W_22 = W[o_1 + 3][c_1 + 2];
                  const float W_23 = W[o_1 + 3][c_1 + 3];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long x_from = x_tile;
                    const long x_to = x_from < x_end ? x_end : x_from;
                    while (x_to - x_from >= POLYLOOP_LANES(float)) {
                      {
                        const long x = x_from;
                        polyloop_f32 Y_0_v0 = POLYLOOP_LOAD(polyloop_f32, Y[o_1][x]);
                        const polyloop_f32 X_2_v0 = POLYLOOP_LOAD(polyloop_f32, X[c_1][x]);
                        const polyloop_f32 X_4_v0 = POLYLOOP_LOAD(polyloop_f32, X[c_1 + 1][x]);
                        const polyloop_f32 X_6_v0 = POLYLOOP_LOAD(polyloop_f32, X[c_1 + 2][x]);
                        const polyloop_f32 X_8_v0 = POLYLOOP_LOAD(polyloop_f32, X[c_1 + 3][x]);
                        polyloop_f32 Y_9_v0 = POLYLOOP_LOAD(polyloop_f32, Y[o_1 + 1][x]);
                        polyloop_f32 Y_14_v0 = POLYLOOP_LOAD(polyloop_f32, Y[o_1 + 2][x]);
                        polyloop_f32 Y_19_v0 = POLYLOOP_LOAD(polyloop_f32, Y[o_1 + 3][x]);
                        Y_0_v0 += (float)W_1 * X_2_v0;
                        Y_0_v0 += (float)W_3 * X_4_v0;
                        Y_0_v0 += (float)W_5 * X_6_v0;
                        Y_0_v0 += (float)W_7 * X_8_v0;
                        Y_9_v0 += (float)W_10 * X_2_v0;
                        Y_9_v0 += (float)W_11 * X_4_v0;
                        Y_9_v0 += (float)W_12 * X_6_v0;
                        Y_9_v0 += (float)W_13 * X_8_v0;
                        Y_14_v0 += (float)W_15 * X_2_v0;
                        Y_14_v0 += (float)W_16 * X_4_v0;
                        Y_14_v0 += (float)W_17 * X_6_v0;
                        Y_14_v0 += (float)W_18 * X_8_v0;
                        Y_19_v0 += (float)W_20 * X_2_v0;
                        Y_19_v0 += (float)W_21 * X_4_v0;
                        Y_19_v0 += (float)W_22 * X_6_v0;
                        Y_19_v0 += (float)W_23 * X_8_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1][x]) = Y_0_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1 + 1][x]) = Y_9_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1 + 2][x]) = Y_14_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1 + 3][x]) = Y_19_v0;
                      }
                      x_from += POLYLOOP_LANES(float);
                    }
                    for (long x = x_from; x < x_end; x++) {
                      float Y_0 = Y[o_1][x];
                      const float X_2 = X[c_1][x];
                      const float X_4 = X[c_1 + 1][x];
                      const float X_6 = X[c_1 + 2][x];
                      const float X_8 = X[c_1 + 3][x];
                      float Y_9 = Y[o_1 + 1][x];
                      float Y_14 = Y[o_1 + 2][x];
                      float Y_19 = Y[o_1 + 3][x];
                      Y_0 += W_1 * X_2;
                      Y_0 += W_3 * X_4;
                      Y_0 += W_5 * X_6;
                      Y_0 += W_7 * X_8;
                      Y_9 += W_10 * X_2;
                      Y_9 += W_11 * X_4;
                      Y_9 += W_12 * X_6;
                      Y_9 += W_13 * X_8;
                      Y_14 += W_15 * X_2;
                      Y_14 += W_16 * X_4;
                      Y_14 += W_17 * X_6;
                      Y_14 += W_18 * X_8;
                      Y_19 += W_20 * X_2;
                      Y_19 += W_21 * X_4;
                      Y_19 += W_22 * X_6;
                      Y_19 += W_23 * X_8;
                      Y[o_1][x] = Y_0;
                      Y[o_1 + 1][x] = Y_9;
                      Y[o_1 + 2][x] = Y_14;
                      Y[o_1 + 3][x] = Y_19;
                    }
                  }
                }
              }
              for (long c = inputs - inputs % 4; c < POLYLOOP_MIN(inputs, c_tile + 64); c++) {
                const long x_end = POLYLOOP_MIN(pixels, x_tile + 1024);
                if (x_tile < x_end) {
                  const float W_1 = W[o_1][c];
                  const float W_4 = W[o_1 + 1][c];
                  const float W_6 = W[o_1 + 2][c];
                  const float W_8 = W[o_1 + 3][c];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long x_from = x_tile;
                    const long x_to = x_from < x_end ? x_end : x_from;
                    while (x_to - x_from >= POLYLOOP_LANES(float)) {
                      {
                        const long x = x_from;
                        const polyloop_f32 X_2_v0 = POLYLOOP_LOAD(polyloop_f32, X[c][x]);
                        POLYLOOP_STORE(polyloop_f32, Y[o_1][x]) = POLYLOOP_LOAD(polyloop_f32, Y[o_1][x]) + (float)W_1 * X_2_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1 + 1][x]) = POLYLOOP_LOAD(polyloop_f32, Y[o_1 + 1][x]) + (float)W_4 * X_2_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1 + 2][x]) = POLYLOOP_LOAD(polyloop_f32, Y[o_1 + 2][x]) + (float)W_6 * X_2_v0;
                        POLYLOOP_STORE(polyloop_f32, Y[o_1 + 3][x]) = POLYLOOP_LOAD(polyloop_f32, Y[o_1 + 3][x]) + (float)W_8 * X_2_v0;
                      }
                      x_from += POLYLOOP_LANES(float);
                    }
                    for (long x = x_from; x < x_end; x++) {
                      const float X_2 = X[c][x];
                      Y[o_1][x] += W_1 * X_2;
                      Y[o_1 + 1][x] += W_4 * X_2;
                      Y[o_1 + 2][x] += W_6 * X_2;
                      Y[o_1 + 3][x] += W_8 * X_2;
                    }
                  }
                }
              }
            }
            for (long o = outputs - outputs % 4; o < POLYLOOP_MIN(outputs, o_tile + 64); o++)
              for (long c = c_tile; c < POLYLOOP_MIN(inputs, c_tile + 64); c++) {
                const long x_end = POLYLOOP_MIN(pixels, x_tile + 1024);
                if (x_tile < x_end) {
                  const float W_1 = W[o][c];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long x_from = x_tile;
                    const long x_to = x_from < x_end ? x_end : x_from;
                    while (x_to - x_from >= POLYLOOP_LANES(float)) {
                      {
                        const long x = x_from;
                        POLYLOOP_STORE(polyloop_f32, Y[o][x]) = POLYLOOP_LOAD(polyloop_f32, Y[o][x]) + (float)W_1 * POLYLOOP_LOAD(polyloop_f32, X[c][x]);
                      }
                      x_from += POLYLOOP_LANES(float);
                    }
                    for (long x = x_from; x < x_end; x++)
                      Y[o][x] += W_1 * X[c][x];
                  }
                }
              }
          }
    } else {
      for (int x = 0; x < pixels; x++)
        for (int o = 0; o < outputs; o++) {
          Y[o][x] = bias[o];
          for (int c = 0; c < inputs; c++)
            Y[o][x] += W[o][c] * X[c][x];
        }
    }
  /* polyloop: end */ }
}
