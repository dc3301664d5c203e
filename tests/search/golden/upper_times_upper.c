// interchange: Interchanged: ordered the loops as i, k, j
// vectorize: Vectorized: j runs in vectors
// tile: Tiled: tiled i, k, j by 128 x 128 x 256
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 7.752e+09 to 1.603e+08
// if-long: Guarded: runs only if i x j x k has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// The product of two upper triangular matrices.
void upper_times_upper(int n, double C[restrict n][n], const double A[restrict n][n],
                       const double B[restrict n][n]) {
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
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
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
    if (POLYLOOP_IS((int long i n j k C A B double), "(int long i n j k C A B double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(C, double (*__restrict)[n]) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[n]) &&
        POLYLOOP_TYPE(B, const double (*__restrict)[n]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)n * (double)(long)n >= 4096.0 && (long)n >= 8)) {
      for (long i_tile = 0; i_tile < n; i_tile += 128)
        for (long k_tile = i_tile; k_tile < n; k_tile += 128)
          for (long j_tile = k_tile - k_tile % 256; j_tile < n; j_tile += 256) {
            for (long i_1 = i_tile; i_1 < POLYLOOP_MIN(n - 3, i_tile + 128); i_1 += 4) {
              for (long k_1 = POLYLOOP_MAX(k_tile, i_1); k_1 < POLYLOOP_MIN(n - 3, k_tile + 128); k_1 += 4) {
                for (long j = POLYLOOP_MAX(POLYLOOP_MAX(j_tile, i_1 + 3), k_1); j < k_1 + 3; j++)
                  for (long i = i_1; i < i_1 + 4; i++)
                    for (long k = k_1; k <= j; k++)
                      C[i][j] += A[i][k] * B[k][j];
                if (k_1 >= i_1 + 4) {
                  const long j_end = POLYLOOP_MIN(n, j_tile + 256);
                  if (POLYLOOP_MAX(j_tile, k_1 + 3) < j_end) {
                    const double A_1 = A[i_1][k_1];
                    const double A_3 = A[i_1][k_1 + 1];
                    const double A_5 = A[i_1][k_1 + 2];
                    const double A_7 = A[i_1][k_1 + 3];
                    const double A_10 = A[i_1 + 1][k_1];
                    const double A_11 = A[i_1 + 1][k_1 + 1];
                    const double A_12 = A[i_1 + 1][k_1 + 2];
                    const double A_13 = A[i_1 + 1][k_1 + 3];
                    const double A_15 = A[i_1 + 2][k_1];
                    const double A_16 = A[i_1 + 2][k_1 + 1];
                    const double A_17 = A[i_1 + 2][k_1 + 2];
                    const double A_18 = A[i_1 + 2][k_1 + 3];
                    const double A_20 = A[i_1 + 3][k_1];
                    const double A_21 = A[i_1 + 3][k_1 + 1];
                    const double A_22 = A[i_1 + 3][k_1 + 2];
                    const double A_23 = A[i_1 + 3][k_1 + 3];
                    typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                    {
                      long j_from = POLYLOOP_MAX(j_tile, k_1 + 3);
                      const long j_to = j_from < j_end ? j_end : j_from;
                      while (j_to - j_from >= POLYLOOP_LANES(double)) {
                        {
                          const long j = j_from;
                          polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j]);
                          const polyloop_f64 B_2_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1][j]);
                          const polyloop_f64 B_4_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1 + 1][j]);
                          const polyloop_f64 B_6_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1 + 2][j]);
                          const polyloop_f64 B_8_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1 + 3][j]);
                          polyloop_f64 C_9_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j]);
                          polyloop_f64 C_14_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j]);
                          polyloop_f64 C_19_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j]);
                          C_0_v0 += (double)A_1 * B_2_v0;
                          C_0_v0 += (double)A_3 * B_4_v0;
                          C_0_v0 += (double)A_5 * B_6_v0;
                          C_0_v0 += (double)A_7 * B_8_v0;
                          C_9_v0 += (double)A_10 * B_2_v0;
                          C_9_v0 += (double)A_11 * B_4_v0;
                          C_9_v0 += (double)A_12 * B_6_v0;
                          C_9_v0 += (double)A_13 * B_8_v0;
                          C_14_v0 += (double)A_15 * B_2_v0;
                          C_14_v0 += (double)A_16 * B_4_v0;
                          C_14_v0 += (double)A_17 * B_6_v0;
                          C_14_v0 += (double)A_18 * B_8_v0;
                          C_19_v0 += (double)A_20 * B_2_v0;
                          C_19_v0 += (double)A_21 * B_4_v0;
                          C_19_v0 += (double)A_22 * B_6_v0;
                          C_19_v0 += (double)A_23 * B_8_v0;
                          POLYLOOP_STORE(polyloop_f64, C[i_1][j]) = C_0_v0;
                          POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j]) = C_9_v0;
                          POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j]) = C_14_v0;
                          POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j]) = C_19_v0;
                        }
                        j_from += POLYLOOP_LANES(double);
                      }
                      for (long j = j_from; j < j_end; j++) {
                        double C_0 = C[i_1][j];
                        const double B_2 = B[k_1][j];
                        const double B_4 = B[k_1 + 1][j];
                        const double B_6 = B[k_1 + 2][j];
                        const double B_8 = B[k_1 + 3][j];
                        double C_9 = C[i_1 + 1][j];
                        double C_14 = C[i_1 + 2][j];
                        double C_19 = C[i_1 + 3][j];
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
                        C[i_1][j] = C_0;
                        C[i_1 + 1][j] = C_9;
                        C[i_1 + 2][j] = C_14;
                        C[i_1 + 3][j] = C_19;
                      }
                    }
                  }
                } else {
                  for (long j = POLYLOOP_MAX(j_tile, i_1); j < POLYLOOP_MIN(n, j_tile + 256); j++)
                    for (long i = i_1; i < POLYLOOP_MIN(i_1 + 4, j + 1); i++)
                      for (long k = i; k < POLYLOOP_MIN(i_1 + 4, j + 1); k++)
                        C[i][j] += A[i][k] * B[k][j];
                }
              }
              for (long k = n - n % 4; k < POLYLOOP_MIN(n, k_tile + 128); k++) {
                if (k < n) {
                  const double A_1 = A[i_1][k];
                  const double A_4 = A[i_1 + 1][k];
                  const double A_6 = A[i_1 + 2][k];
                  const double A_8 = A[i_1 + 3][k];
                  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                  {
                    long j_from = k;
                    const long j_to = j_from < n ? n : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(double)) {
                      {
                        const long j = j_from;
                        const polyloop_f64 B_2_v0 = POLYLOOP_LOAD(polyloop_f64, B[k][j]);
                        POLYLOOP_STORE(polyloop_f64, C[i_1][j]) = POLYLOOP_LOAD(polyloop_f64, C[i_1][j]) + (double)A_1 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j]) = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j]) + (double)A_4 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j]) = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j]) + (double)A_6 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j]) = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j]) + (double)A_8 * B_2_v0;
                      }
                      j_from += POLYLOOP_LANES(double);
                    }
                    for (long j = j_from; j < n; j++) {
                      const double B_2 = B[k][j];
                      C[i_1][j] += A_1 * B_2;
                      C[i_1 + 1][j] += A_4 * B_2;
                      C[i_1 + 2][j] += A_6 * B_2;
                      C[i_1 + 3][j] += A_8 * B_2;
                    }
                  }
                }
              }
            }
            for (long i = n - n % 4; i < POLYLOOP_MIN(n, i_tile + 128); i++)
              for (long k = i; k < n; k++) {
                if (k < n) {
                  const double A_1 = A[i][k];
                  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                  {
                    long j_from = k;
                    const long j_to = j_from < n ? n : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(double)) {
                      {
                        const long j = j_from;
                        POLYLOOP_STORE(polyloop_f64, C[i][j]) = POLYLOOP_LOAD(polyloop_f64, C[i][j]) + (double)A_1 * POLYLOOP_LOAD(polyloop_f64, B[k][j]);
                      }
                      j_from += POLYLOOP_LANES(double);
                    }
                    for (long j = j_from; j < n; j++)
                      C[i][j] += A_1 * B[k][j];
                  }
                }
              }
          }
    } else {
      for (int i = 0; i < n; i++)
        for (int j = i; j < n; j++)
          for (int k = i; k <= j; k++)
            C[i][j] += A[i][k] * B[k][j];
    }
  /* polyloop: end */ }
}
