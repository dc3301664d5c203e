// distribute: Distributed: the statements around loop k get loops of their own
// interchange: Interchanged: ordered the loops as i, k, j
// vectorize: Vectorized: j runs in vectors
// distribute: Distributed: the statements around loop j get loops of their own
// tile: Tiled: tiled k, j by 64 x 1024
// unroll-and-jam: PartialUnrolled: 4 iterations of i at a time
// unroll-and-jam: PartialUnrolled: 4 iterations of k at a time
// if-long: Guarded: only from 1728 iterations of i, j, k
// optimize: Optimized: about 66 times as fast, predicted for n=2000, m=2000, p=2000
// Y = max(0, X W + bias), summed in a scalar.
void dense_layer(int n, int m, int p, float Y[restrict n][m], const float X[restrict n][p],
                 const float W[restrict p][m], const float bias[restrict m]) {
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
    {
      const int safe = POLYLOOP_IS((int long i n j m float sum bias k p X W Y), "(int long i n j m float sum bias k p X W Y)") &&
          POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
          POLYLOOP_TYPE(bias, const float *__restrict) && POLYLOOP_TYPE(p, int) &&
          POLYLOOP_TYPE(X, const float (*__restrict)[p]) &&
          POLYLOOP_TYPE(W, const float (*__restrict)[m]) &&
          POLYLOOP_TYPE(Y, float (*__restrict)[m]) &&
          POLYLOOP_PAYS((double)(long)n * (double)(long)m * (double)(long)p >= 1728.0);
      __extension__ const __auto_type sum_each = safe ? (float *)__builtin_calloc((unsigned long)(long)(m >= 1 && n >= 2 ? n : 1), (unsigned long)(long)(m >= 2 && n >= 1 ? m : 1) * 4) : (float *)0;
      if (sum_each) {
        for (long i = 0; i < n; i++)
          for (long j = 0; j < m; j++)
            sum_each[i * m + j] = bias[j];
        if (n >= 1) {
          for (long k_tile = 0; k_tile < p; k_tile += 64)
            for (long j_tile = 0; j_tile < m; j_tile += 1024) {
              for (long i_1 = 0; i_1 < 4 * (n / 4); i_1 += 4) {
                for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(p - 3, k_tile + 64); k_1 += 4) {
                  const long j_end = POLYLOOP_MIN(m, j_tile + 1024);
                  if (j_tile < j_end) {
                    const float X_1 = X[i_1][k_1];
                    const float X_3 = X[i_1][k_1 + 1];
                    const float X_5 = X[i_1][k_1 + 2];
                    const float X_7 = X[i_1][k_1 + 3];
                    const float X_10 = X[i_1 + 1][k_1];
                    const float X_11 = X[i_1 + 1][k_1 + 1];
                    const float X_12 = X[i_1 + 1][k_1 + 2];
                    const float X_13 = X[i_1 + 1][k_1 + 3];
                    const float X_15 = X[i_1 + 2][k_1];
                    const float X_16 = X[i_1 + 2][k_1 + 1];
                    const float X_17 = X[i_1 + 2][k_1 + 2];
                    const float X_18 = X[i_1 + 2][k_1 + 3];
                    const float X_20 = X[i_1 + 3][k_1];
                    const float X_21 = X[i_1 + 3][k_1 + 1];
                    const float X_22 = X[i_1 + 3][k_1 + 2];
                    const float X_23 = X[i_1 + 3][k_1 + 3];
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        polyloop_f32 sum_0_v0 = POLYLOOP_LOAD(polyloop_f32, sum_each[i_1 * m + j]);
                        const polyloop_f32 W_2_v0 = POLYLOOP_LOAD(polyloop_f32, W[k_1][j]);
                        const polyloop_f32 W_4_v0 = POLYLOOP_LOAD(polyloop_f32, W[k_1 + 1][j]);
                        const polyloop_f32 W_6_v0 = POLYLOOP_LOAD(polyloop_f32, W[k_1 + 2][j]);
                        const polyloop_f32 W_8_v0 = POLYLOOP_LOAD(polyloop_f32, W[k_1 + 3][j]);
                        polyloop_f32 sum_9_v0 = POLYLOOP_LOAD(polyloop_f32, sum_each[(i_1 + 1) * m + j]);
                        polyloop_f32 sum_14_v0 = POLYLOOP_LOAD(polyloop_f32, sum_each[(i_1 + 2) * m + j]);
                        polyloop_f32 sum_19_v0 = POLYLOOP_LOAD(polyloop_f32, sum_each[(i_1 + 3) * m + j]);
                        sum_0_v0 += (float)X_1 * W_2_v0;
                        sum_0_v0 += (float)X_3 * W_4_v0;
                        sum_0_v0 += (float)X_5 * W_6_v0;
                        sum_0_v0 += (float)X_7 * W_8_v0;
                        sum_9_v0 += (float)X_10 * W_2_v0;
                        sum_9_v0 += (float)X_11 * W_4_v0;
                        sum_9_v0 += (float)X_12 * W_6_v0;
                        sum_9_v0 += (float)X_13 * W_8_v0;
                        sum_14_v0 += (float)X_15 * W_2_v0;
                        sum_14_v0 += (float)X_16 * W_4_v0;
                        sum_14_v0 += (float)X_17 * W_6_v0;
                        sum_14_v0 += (float)X_18 * W_8_v0;
                        sum_19_v0 += (float)X_20 * W_2_v0;
                        sum_19_v0 += (float)X_21 * W_4_v0;
                        sum_19_v0 += (float)X_22 * W_6_v0;
                        sum_19_v0 += (float)X_23 * W_8_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[i_1 * m + j]) = sum_0_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[(i_1 + 1) * m + j]) = sum_9_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[(i_1 + 2) * m + j]) = sum_14_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[(i_1 + 3) * m + j]) = sum_19_v0;
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < j_end; j++) {
                      float sum_0 = sum_each[i_1 * m + j];
                      const float W_2 = W[k_1][j];
                      const float W_4 = W[k_1 + 1][j];
                      const float W_6 = W[k_1 + 2][j];
                      const float W_8 = W[k_1 + 3][j];
                      float sum_9 = sum_each[(i_1 + 1) * m + j];
                      float sum_14 = sum_each[(i_1 + 2) * m + j];
                      float sum_19 = sum_each[(i_1 + 3) * m + j];
                      sum_0 += X_1 * W_2;
                      sum_0 += X_3 * W_4;
                      sum_0 += X_5 * W_6;
                      sum_0 += X_7 * W_8;
                      sum_9 += X_10 * W_2;
                      sum_9 += X_11 * W_4;
                      sum_9 += X_12 * W_6;
                      sum_9 += X_13 * W_8;
                      sum_14 += X_15 * W_2;
                      sum_14 += X_16 * W_4;
                      sum_14 += X_17 * W_6;
                      sum_14 += X_18 * W_8;
                      sum_19 += X_20 * W_2;
                      sum_19 += X_21 * W_4;
                      sum_19 += X_22 * W_6;
                      sum_19 += X_23 * W_8;
                      sum_each[i_1 * m + j] = sum_0;
                      sum_each[(i_1 + 1) * m + j] = sum_9;
                      sum_each[(i_1 + 2) * m + j] = sum_14;
                      sum_each[(i_1 + 3) * m + j] = sum_19;
                    }
                  }
                }
                for (long k = p - p % 4; k < POLYLOOP_MIN(p, k_tile + 64); k++) {
                  const long j_end = POLYLOOP_MIN(m, j_tile + 1024);
                  if (j_tile < j_end) {
                    const float X_1 = X[i_1][k];
                    const float X_4 = X[i_1 + 1][k];
                    const float X_6 = X[i_1 + 2][k];
                    const float X_8 = X[i_1 + 3][k];
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        const polyloop_f32 W_2_v0 = POLYLOOP_LOAD(polyloop_f32, W[k][j]);
                        POLYLOOP_STORE(polyloop_f32, sum_each[i_1 * m + j]) = POLYLOOP_LOAD(polyloop_f32, sum_each[i_1 * m + j]) + (float)X_1 * W_2_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[(i_1 + 1) * m + j]) = POLYLOOP_LOAD(polyloop_f32, sum_each[(i_1 + 1) * m + j]) + (float)X_4 * W_2_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[(i_1 + 2) * m + j]) = POLYLOOP_LOAD(polyloop_f32, sum_each[(i_1 + 2) * m + j]) + (float)X_6 * W_2_v0;
                        POLYLOOP_STORE(polyloop_f32, sum_each[(i_1 + 3) * m + j]) = POLYLOOP_LOAD(polyloop_f32, sum_each[(i_1 + 3) * m + j]) + (float)X_8 * W_2_v0;
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < j_end; j++) {
                      const float W_2 = W[k][j];
                      sum_each[i_1 * m + j] += X_1 * W_2;
                      sum_each[(i_1 + 1) * m + j] += X_4 * W_2;
                      sum_each[(i_1 + 2) * m + j] += X_6 * W_2;
                      sum_each[(i_1 + 3) * m + j] += X_8 * W_2;
                    }
                  }
                }
              }
              for (long i = n - n % 4; i < n; i++)
                for (long k = k_tile; k < POLYLOOP_MIN(p, k_tile + 64); k++) {
                  const long j_end = POLYLOOP_MIN(m, j_tile + 1024);
                  if (j_tile < j_end) {
                    const float X_1 = X[i][k];
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        POLYLOOP_STORE(polyloop_f32, sum_each[i * m + j]) = POLYLOOP_LOAD(polyloop_f32, sum_each[i * m + j]) + (float)X_1 * POLYLOOP_LOAD(polyloop_f32, W[k][j]);
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < j_end; j++)
                      sum_each[i * m + j] += X_1 * W[k][j];
                  }
                }
            }
        }
        for (long i = 0; i < n; i++)
          for (long j = 0; j < m; j++)
            Y[i][j] = sum_each[i * m + j] > 0 ? sum_each[i * m + j] : 0;
        __builtin_free(sum_each);
      } else {
        __builtin_free(sum_each);
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++) {
            float sum = bias[j];
            for (int k = 0; k < p; k++)
              sum += X[i][k] * W[k][j];
            Y[i][j] = sum > 0 ? sum : 0;
          }
      }
    }
  /* polyloop: end */ }
}
