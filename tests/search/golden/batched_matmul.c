// interchange: Interchanged: ordered the loops as b, i, k, j
// vectorize: Vectorized: j runs in vectors
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 2.468e+09 to 4.55e+07
// if-long: Guarded: runs only if b x i x j x k has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// C[b] += A[b] B[b] for each b.
void batched_matmul(int s, int n, int m, int p, float C[restrict s][n][m],
                    const float A[restrict s][n][p], const float B[restrict s][p][m]) {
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
    if (POLYLOOP_IS((int long b s i n j m k p C A B float), "(int long b s i n j m k p C A B float)") &&
        POLYLOOP_TYPE(s, int) && POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
        POLYLOOP_TYPE(p, int) && POLYLOOP_TYPE(C, float (*__restrict)[n][m]) &&
        POLYLOOP_TYPE(A, const float (*__restrict)[n][p]) &&
        POLYLOOP_TYPE(B, const float (*__restrict)[p][m]) &&
        POLYLOOP_PAYS((double)(long)s * (double)(long)n * (double)(long)m * (double)(long)p >= 4096.0 && (long)m >= 8)) {
      if (p >= 1 && n >= 1) {
        for (long b = 0; b < s; b++) {
          for (long i_1 = 0; i_1 < 4 * (n / 4); i_1 += 4) {
            for (long k_1 = 0; k_1 < 4 * (p / 4); k_1 += 4) {
              if (0 < m) {
                const float A_1 = A[b][i_1][k_1];
                const float A_3 = A[b][i_1][k_1 + 1];
                const float A_5 = A[b][i_1][k_1 + 2];
                const float A_7 = A[b][i_1][k_1 + 3];
                const float A_10 = A[b][i_1 + 1][k_1];
                const float A_11 = A[b][i_1 + 1][k_1 + 1];
                const float A_12 = A[b][i_1 + 1][k_1 + 2];
                const float A_13 = A[b][i_1 + 1][k_1 + 3];
                const float A_15 = A[b][i_1 + 2][k_1];
                const float A_16 = A[b][i_1 + 2][k_1 + 1];
                const float A_17 = A[b][i_1 + 2][k_1 + 2];
                const float A_18 = A[b][i_1 + 2][k_1 + 3];
                const float A_20 = A[b][i_1 + 3][k_1];
                const float A_21 = A[b][i_1 + 3][k_1 + 1];
                const float A_22 = A[b][i_1 + 3][k_1 + 2];
                const float A_23 = A[b][i_1 + 3][k_1 + 3];
                typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                {
                  long j_from = 0;
                  const long j_to = j_from < m ? m : j_from;
                  while (j_to - j_from >= POLYLOOP_LANES(float)) {
                    {
                      const long j = j_from;
                      polyloop_f32 C_0_v0 = POLYLOOP_LOAD(polyloop_f32, C[b][i_1][j]);
                      const polyloop_f32 B_2_v0 = POLYLOOP_LOAD(polyloop_f32, B[b][k_1][j]);
                      const polyloop_f32 B_4_v0 = POLYLOOP_LOAD(polyloop_f32, B[b][k_1 + 1][j]);
                      const polyloop_f32 B_6_v0 = POLYLOOP_LOAD(polyloop_f32, B[b][k_1 + 2][j]);
                      const polyloop_f32 B_8_v0 = POLYLOOP_LOAD(polyloop_f32, B[b][k_1 + 3][j]);
                      polyloop_f32 C_9_v0 = POLYLOOP_LOAD(polyloop_f32, C[b][i_1 + 1][j]);
                      polyloop_f32 C_14_v0 = POLYLOOP_LOAD(polyloop_f32, C[b][i_1 + 2][j]);
                      polyloop_f32 C_19_v0 = POLYLOOP_LOAD(polyloop_f32, C[b][i_1 + 3][j]);
                      C_0_v0 += (float)A_1 * B_2_v0;
                      C_0_v0 += (float)A_3 * B_4_v0;
                      C_0_v0 += (float)A_5 * B_6_v0;
                      C_0_v0 += (float)A_7 * B_8_v0;
                      C_9_v0 += (float)A_10 * B_2_v0;
                      C_9_v0 += (float)A_11 * B_4_v0;
                      C_9_v0 += (float)A_12 * B_6_v0;
                      C_9_v0 += (float)A_13 * B_8_v0;
                      C_14_v0 += (float)A_15 * B_2_v0;
                      C_14_v0 += (float)A_16 * B_4_v0;
                      C_14_v0 += (float)A_17 * B_6_v0;
                      C_14_v0 += (float)A_18 * B_8_v0;
                      C_19_v0 += (float)A_20 * B_2_v0;
                      C_19_v0 += (float)A_21 * B_4_v0;
                      C_19_v0 += (float)A_22 * B_6_v0;
                      C_19_v0 += (float)A_23 * B_8_v0;
                      POLYLOOP_STORE(polyloop_f32, C[b][i_1][j]) = C_0_v0;
                      POLYLOOP_STORE(polyloop_f32, C[b][i_1 + 1][j]) = C_9_v0;
                      POLYLOOP_STORE(polyloop_f32, C[b][i_1 + 2][j]) = C_14_v0;
                      POLYLOOP_STORE(polyloop_f32, C[b][i_1 + 3][j]) = C_19_v0;
                    }
                    j_from += POLYLOOP_LANES(float);
                  }
                  for (long j = j_from; j < m; j++) {
                    float C_0 = C[b][i_1][j];
                    const float B_2 = B[b][k_1][j];
                    const float B_4 = B[b][k_1 + 1][j];
                    const float B_6 = B[b][k_1 + 2][j];
                    const float B_8 = B[b][k_1 + 3][j];
                    float C_9 = C[b][i_1 + 1][j];
                    float C_14 = C[b][i_1 + 2][j];
                    float C_19 = C[b][i_1 + 3][j];
                    C_0 += A_1 * B_2;
                    C_0 += A_3 * B_4;
                    C_0 += A_5 * B_6;
                    C_0 += A_7 * B_8;
                    C_9 += A_10 * B_2;
                    C_9 += A_11 * B_4;
                    C_9 += A_12 * B_6;
                    C_9 += A_13 * B_8;
                    C_14 += A_15 * B_2;
                    C_14 += A_16 * B_4;
                    C_14 += A_17 * B_6;
                    C_14 += A_18 * B_8;
                    C_19 += A_20 * B_2;
                    C_19 += A_21 * B_4;
                    C_19 += A_22 * B_6;
                    C_19 += A_23 * B_8;
                    C[b][i_1][j] = C_0;
                    C[b][i_1 + 1][j] = C_9;
                    C[b][i_1 + 2][j] = C_14;
                    C[b][i_1 + 3][j] = C_19;
                  }
                }
              }
            }
            for (long k = p - p % 4; k < p; k++) {
              if (k >= 0) {
                if (0 < m) {
                  const float A_1 = A[b][i_1][k];
                  const float A_4 = A[b][i_1 + 1][k];
                  const float A_6 = A[b][i_1 + 2][k];
                  const float A_8 = A[b][i_1 + 3][k];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long j_from = 0;
                    const long j_to = j_from < m ? m : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        const polyloop_f32 B_2_v0 = POLYLOOP_LOAD(polyloop_f32, B[b][k][j]);
                        POLYLOOP_STORE(polyloop_f32, C[b][i_1][j]) = POLYLOOP_LOAD(polyloop_f32, C[b][i_1][j]) + (float)A_1 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f32, C[b][i_1 + 1][j]) = POLYLOOP_LOAD(polyloop_f32, C[b][i_1 + 1][j]) + (float)A_4 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f32, C[b][i_1 + 2][j]) = POLYLOOP_LOAD(polyloop_f32, C[b][i_1 + 2][j]) + (float)A_6 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f32, C[b][i_1 + 3][j]) = POLYLOOP_LOAD(polyloop_f32, C[b][i_1 + 3][j]) + (float)A_8 * B_2_v0;
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < m; j++) {
                      const float B_2 = B[b][k][j];
                      C[b][i_1][j] += A_1 * B_2;
                      C[b][i_1 + 1][j] += A_4 * B_2;
                      C[b][i_1 + 2][j] += A_6 * B_2;
                      C[b][i_1 + 3][j] += A_8 * B_2;
                    }
                  }
                }
              }
            }
          }
          for (long i = n - n % 4; i < n; i++)
            for (long k = 0; k < p; k++) {
              if (0 < m) {
                const float A_1 = A[b][i][k];
                typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                {
                  long j_from = 0;
                  const long j_to = j_from < m ? m : j_from;
                  while (j_to - j_from >= POLYLOOP_LANES(float)) {
                    {
                      const long j = j_from;
                      POLYLOOP_STORE(polyloop_f32, C[b][i][j]) = POLYLOOP_LOAD(polyloop_f32, C[b][i][j]) + (float)A_1 * POLYLOOP_LOAD(polyloop_f32, B[b][k][j]);
                    }
                    j_from += POLYLOOP_LANES(float);
                  }
                  for (long j = j_from; j < m; j++)
                    C[b][i][j] += A_1 * B[b][k][j];
                }
              }
            }
        }
      }
    } else {
      for (int b = 0; b < s; b++)
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++)
            for (int k = 0; k < p; k++)
              C[b][i][j] += A[b][i][k] * B[b][k][j];
    }
  /* polyloop: end */ }
}
