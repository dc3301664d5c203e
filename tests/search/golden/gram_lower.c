// vectorize: Vectorized: j runs in vectors
// pack: Packed: loop j reads A from panels
// tile: Tiled: tiled i, j, k by 48 x 16 x 256
// unroll-and-jam: PartialUnrolled: unrolled i by 6, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 1.714e+10 to 8.426e+08
// if-long: Guarded: runs only if i x j x k has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// if-long: Guarded: runs only if i has 12 iterations
// The lower triangle of C += A transpose(A).
void gram_lower(int n, int m, double C[restrict n][n], const double A[restrict n][m]) {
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
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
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
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif
    const int safe = POLYLOOP_IS((int long i n j k m C A double), "(int long i n j k m C A double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
        POLYLOOP_TYPE(C, double (*__restrict)[n]) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[m]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)n * (double)(long)m >= 4096.0 && (long)n >= 8 && (long)n >= 12);
    __extension__ const __auto_type A_packed = safe ? (double *)__builtin_calloc((unsigned long)(long)(m >= 2 && n >= 1 ? m : 1), (unsigned long)(m >= 1 && n >= 1 ? n - ((long)n - 1) % 16 + 15 : 1) * 8) : (double *)0;
    if (A_packed) {
      for (long A_row = 0; A_row < n; A_row++) {
        POLYLOOP_INDEPENDENT
        for (long A_column = 0; A_column < m; A_column++)
          A_packed[(A_row / 16 * m + A_column) * 16 + A_row % 16] = A[A_row][A_column];
      }
      for (long k_tile = 0; k_tile < m; k_tile += 256)
        for (long i_tile = 0; i_tile < n; i_tile += 48)
          for (long j_tile = 0; j_tile < POLYLOOP_MIN(n, i_tile + 48); j_tile += 16) {
            for (long i_1 = POLYLOOP_MAX(i_tile, j_tile - (j_tile + 18) % 6); i_1 < POLYLOOP_MIN(n - 5, i_tile + 48); i_1 += 6) {
              {
                typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                {
                  long j_from = j_tile;
                  const long j_to = j_from < POLYLOOP_MIN(j_tile + 16, i_1 + 1) ? POLYLOOP_MIN(j_tile + 16, i_1 + 1) : j_from;
                  while (j_to - j_from >= 4 * POLYLOOP_LANES(double)) {
                    {
                      const long j = j_from;
                      const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                      if (k_tile < k_end) {
                        polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j]);
                        polyloop_f64 C_0_v1 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j + POLYLOOP_LANES(double)]);
                        polyloop_f64 C_0_v2 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j + 2 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_0_v3 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j + 3 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_3_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j]);
                        polyloop_f64 C_3_v1 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j + POLYLOOP_LANES(double)]);
                        polyloop_f64 C_3_v2 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j + 2 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_3_v3 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j + 3 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_5_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j]);
                        polyloop_f64 C_5_v1 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j + POLYLOOP_LANES(double)]);
                        polyloop_f64 C_5_v2 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j + 2 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_5_v3 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j + 3 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_7_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j]);
                        polyloop_f64 C_7_v1 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j + POLYLOOP_LANES(double)]);
                        polyloop_f64 C_7_v2 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j + 2 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_7_v3 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j + 3 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_9_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 4][j]);
                        polyloop_f64 C_9_v1 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 4][j + POLYLOOP_LANES(double)]);
                        polyloop_f64 C_9_v2 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 4][j + 2 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_9_v3 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 4][j + 3 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_11_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 5][j]);
                        polyloop_f64 C_11_v1 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 5][j + POLYLOOP_LANES(double)]);
                        polyloop_f64 C_11_v2 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 5][j + 2 * POLYLOOP_LANES(double)]);
                        polyloop_f64 C_11_v3 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 5][j + 3 * POLYLOOP_LANES(double)]);
                        for (long k = k_tile; k < k_end; k++) {
                          const polyloop_f64 A_packed_2_v0 = POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)]);
                          const polyloop_f64 A_packed_2_v1 = POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j + POLYLOOP_LANES(double) - j_tile)]);
                          const polyloop_f64 A_packed_2_v2 = POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j + 2 * POLYLOOP_LANES(double) - j_tile)]);
                          const polyloop_f64 A_packed_2_v3 = POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j + 3 * POLYLOOP_LANES(double) - j_tile)]);
                          C_0_v0 += (double)A[i_1][k] * A_packed_2_v0;
                          C_0_v1 += (double)A[i_1][k] * A_packed_2_v1;
                          C_0_v2 += (double)A[i_1][k] * A_packed_2_v2;
                          C_0_v3 += (double)A[i_1][k] * A_packed_2_v3;
                          C_3_v0 += (double)A[i_1 + 1][k] * A_packed_2_v0;
                          C_3_v1 += (double)A[i_1 + 1][k] * A_packed_2_v1;
                          C_3_v2 += (double)A[i_1 + 1][k] * A_packed_2_v2;
                          C_3_v3 += (double)A[i_1 + 1][k] * A_packed_2_v3;
                          C_5_v0 += (double)A[i_1 + 2][k] * A_packed_2_v0;
                          C_5_v1 += (double)A[i_1 + 2][k] * A_packed_2_v1;
                          C_5_v2 += (double)A[i_1 + 2][k] * A_packed_2_v2;
                          C_5_v3 += (double)A[i_1 + 2][k] * A_packed_2_v3;
                          C_7_v0 += (double)A[i_1 + 3][k] * A_packed_2_v0;
                          C_7_v1 += (double)A[i_1 + 3][k] * A_packed_2_v1;
                          C_7_v2 += (double)A[i_1 + 3][k] * A_packed_2_v2;
                          C_7_v3 += (double)A[i_1 + 3][k] * A_packed_2_v3;
                          C_9_v0 += (double)A[i_1 + 4][k] * A_packed_2_v0;
                          C_9_v1 += (double)A[i_1 + 4][k] * A_packed_2_v1;
                          C_9_v2 += (double)A[i_1 + 4][k] * A_packed_2_v2;
                          C_9_v3 += (double)A[i_1 + 4][k] * A_packed_2_v3;
                          C_11_v0 += (double)A[i_1 + 5][k] * A_packed_2_v0;
                          C_11_v1 += (double)A[i_1 + 5][k] * A_packed_2_v1;
                          C_11_v2 += (double)A[i_1 + 5][k] * A_packed_2_v2;
                          C_11_v3 += (double)A[i_1 + 5][k] * A_packed_2_v3;
                        }
                        POLYLOOP_STORE(polyloop_f64, C[i_1][j]) = C_0_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1][j + POLYLOOP_LANES(double)]) = C_0_v1;
                        POLYLOOP_STORE(polyloop_f64, C[i_1][j + 2 * POLYLOOP_LANES(double)]) = C_0_v2;
                        POLYLOOP_STORE(polyloop_f64, C[i_1][j + 3 * POLYLOOP_LANES(double)]) = C_0_v3;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j]) = C_3_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j + POLYLOOP_LANES(double)]) = C_3_v1;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j + 2 * POLYLOOP_LANES(double)]) = C_3_v2;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j + 3 * POLYLOOP_LANES(double)]) = C_3_v3;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j]) = C_5_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j + POLYLOOP_LANES(double)]) = C_5_v1;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j + 2 * POLYLOOP_LANES(double)]) = C_5_v2;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j + 3 * POLYLOOP_LANES(double)]) = C_5_v3;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j]) = C_7_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j + POLYLOOP_LANES(double)]) = C_7_v1;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j + 2 * POLYLOOP_LANES(double)]) = C_7_v2;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j + 3 * POLYLOOP_LANES(double)]) = C_7_v3;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 4][j]) = C_9_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 4][j + POLYLOOP_LANES(double)]) = C_9_v1;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 4][j + 2 * POLYLOOP_LANES(double)]) = C_9_v2;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 4][j + 3 * POLYLOOP_LANES(double)]) = C_9_v3;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 5][j]) = C_11_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 5][j + POLYLOOP_LANES(double)]) = C_11_v1;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 5][j + 2 * POLYLOOP_LANES(double)]) = C_11_v2;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 5][j + 3 * POLYLOOP_LANES(double)]) = C_11_v3;
                      }
                    }
                    j_from += 4 * POLYLOOP_LANES(double);
                  }
                  while (j_to - j_from >= POLYLOOP_LANES(double)) {
                    {
                      const long j = j_from;
                      const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                      if (k_tile < k_end) {
                        polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j]);
                        polyloop_f64 C_3_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j]);
                        polyloop_f64 C_5_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j]);
                        polyloop_f64 C_7_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j]);
                        polyloop_f64 C_9_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 4][j]);
                        polyloop_f64 C_11_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 5][j]);
                        for (long k = k_tile; k < k_end; k++) {
                          const polyloop_f64 A_packed_2_v0 = POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)]);
                          C_0_v0 += (double)A[i_1][k] * A_packed_2_v0;
                          C_3_v0 += (double)A[i_1 + 1][k] * A_packed_2_v0;
                          C_5_v0 += (double)A[i_1 + 2][k] * A_packed_2_v0;
                          C_7_v0 += (double)A[i_1 + 3][k] * A_packed_2_v0;
                          C_9_v0 += (double)A[i_1 + 4][k] * A_packed_2_v0;
                          C_11_v0 += (double)A[i_1 + 5][k] * A_packed_2_v0;
                        }
                        POLYLOOP_STORE(polyloop_f64, C[i_1][j]) = C_0_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 1][j]) = C_3_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 2][j]) = C_5_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 3][j]) = C_7_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 4][j]) = C_9_v0;
                        POLYLOOP_STORE(polyloop_f64, C[i_1 + 5][j]) = C_11_v0;
                      }
                    }
                    j_from += POLYLOOP_LANES(double);
                  }
                  for (long j = j_from; j < POLYLOOP_MIN(j_tile + 16, i_1 + 1); j++) {
                    const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                    if (k_tile < k_end) {
                      double C_0 = C[i_1][j];
                      double C_3 = C[i_1 + 1][j];
                      double C_5 = C[i_1 + 2][j];
                      double C_7 = C[i_1 + 3][j];
                      double C_9 = C[i_1 + 4][j];
                      double C_11 = C[i_1 + 5][j];
                      for (long k = k_tile; k < k_end; k++) {
                        const double A_packed_2 = POLYLOOP_ALONE(A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)]);
                        C_0 += POLYLOOP_ALONE(A[i_1][k]) * A_packed_2;
                        C_3 += POLYLOOP_ALONE(A[i_1 + 1][k]) * A_packed_2;
                        C_5 += POLYLOOP_ALONE(A[i_1 + 2][k]) * A_packed_2;
                        C_7 += POLYLOOP_ALONE(A[i_1 + 3][k]) * A_packed_2;
                        C_9 += POLYLOOP_ALONE(A[i_1 + 4][k]) * A_packed_2;
                        C_11 += POLYLOOP_ALONE(A[i_1 + 5][k]) * A_packed_2;
                      }
                      C[i_1][j] = C_0;
                      C[i_1 + 1][j] = C_3;
                      C[i_1 + 2][j] = C_5;
                      C[i_1 + 3][j] = C_7;
                      C[i_1 + 4][j] = C_9;
                      C[i_1 + 5][j] = C_11;
                    }
                  }
                }
              }
              for (long j = POLYLOOP_MAX(j_tile, i_1 + 1); j < POLYLOOP_MIN(j_tile + 16, i_1 + 6); j++) {
                const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                for (long k = k_tile; k < k_end; k++)
                  for (long i = j; i < i_1 + 6; i++)
                    C[i][j] += A[i][k] * A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)];
              }
            }
            for (long i = POLYLOOP_MAX(j_tile, n - n % 6); i < POLYLOOP_MIN(n, i_tile + 48); i++) {
              typedef double polyloop_f64 POLYLOOP_VECTOR(double);
              {
                long j_from = j_tile;
                const long j_to = j_from < POLYLOOP_MIN(j_tile + 16, i + 1) ? POLYLOOP_MIN(j_tile + 16, i + 1) : j_from;
                while (j_to - j_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long j = j_from;
                    const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                    if (k_tile < k_end) {
                      polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i][j]);
                      polyloop_f64 C_0_v1 = POLYLOOP_LOAD(polyloop_f64, C[i][j + POLYLOOP_LANES(double)]);
                      polyloop_f64 C_0_v2 = POLYLOOP_LOAD(polyloop_f64, C[i][j + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 C_0_v3 = POLYLOOP_LOAD(polyloop_f64, C[i][j + 3 * POLYLOOP_LANES(double)]);
                      for (long k = k_tile; k < k_end; k++) {
                        C_0_v0 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)]);
                        C_0_v1 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j + POLYLOOP_LANES(double) - j_tile)]);
                        C_0_v2 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j + 2 * POLYLOOP_LANES(double) - j_tile)]);
                        C_0_v3 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j + 3 * POLYLOOP_LANES(double) - j_tile)]);
                      }
                      POLYLOOP_STORE(polyloop_f64, C[i][j]) = C_0_v0;
                      POLYLOOP_STORE(polyloop_f64, C[i][j + POLYLOOP_LANES(double)]) = C_0_v1;
                      POLYLOOP_STORE(polyloop_f64, C[i][j + 2 * POLYLOOP_LANES(double)]) = C_0_v2;
                      POLYLOOP_STORE(polyloop_f64, C[i][j + 3 * POLYLOOP_LANES(double)]) = C_0_v3;
                    }
                  }
                  j_from += 4 * POLYLOOP_LANES(double);
                }
                while (j_to - j_from >= POLYLOOP_LANES(double)) {
                  {
                    const long j = j_from;
                    const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                    if (k_tile < k_end) {
                      polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i][j]);
                      for (long k = k_tile; k < k_end; k++)
                        C_0_v0 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)]);
                      POLYLOOP_STORE(polyloop_f64, C[i][j]) = C_0_v0;
                    }
                  }
                  j_from += POLYLOOP_LANES(double);
                }
                for (long j = j_from; j < POLYLOOP_MIN(j_tile + 16, i + 1); j++) {
                  const long k_end = POLYLOOP_MIN(m, k_tile + 256);
                  if (k_tile < k_end) {
                    double C_0 = C[i][j];
                    for (long k = k_tile; k < k_end; k++)
                      C_0 += A[i][k] * A_packed[(j_tile / 16 * m + k) * 16 + (j - j_tile)];
                    C[i][j] = C_0;
                  }
                }
              }
            }
          }
      __builtin_free(A_packed);
    } else {
      __builtin_free(A_packed);
      for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
          for (int k = 0; k < m; k++)
            C[i][j] += A[i][k] * A[j][k];
    }
  /* polyloop: end */ }
}
