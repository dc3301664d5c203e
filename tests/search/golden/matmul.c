// vectorize: Vectorized: j runs in vectors
// pack: Packed: loop j reads B from panels
// tile: Tiled: tiled i, j, k by 48 x 16 x 256
// interchange: Interchanged: ordered the loops as k_tile, i_tile, j_tile, i, j, k
// unroll-and-jam: PartialUnrolled: 6 iterations of i at a time
// if-long: Guarded: only from 1728 iterations of i, j, k
// if-long: Guarded: only from 4 iterations of i
// optimize: Optimized: about 38 times as fast, predicted for n=2000, m=2000, p=2000
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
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
#define POLYLOOP_PART(type, widest) \
  __attribute__((vector_size(POLYLOOP_LANES(char) / (widest) * sizeof(type)), \
                 aligned(sizeof(type)), may_alias))
#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))
#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif
#if defined(__GNUC__) && !defined(__clang__) && defined(__SSE2_MATH__) && \
  !defined(__FAST_MATH__)
#define POLYLOOP_SCALAR(sum) (__extension__({ __typeof__(sum) polyloop_sum = (sum); \
  __asm__("" : "+x"(polyloop_sum)); polyloop_sum; }))
#else
#define POLYLOOP_SCALAR(sum) (sum)
#endif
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
POLYLOOP_KERNEL int polyloop_kernel_matmul(int n, int m, int p, double (*__restrict C)[m],
    double (*__restrict A)[p], double (*__restrict B)[m]) {
  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
  {
    int safe = 0;
    {
      __extension__ const __auto_type B_packed = (double *)__builtin_calloc((unsigned long)(long)(p >= 2 && m >= 1 && n >= 1 ? p : 1), (unsigned long)(p >= 1 && m >= 1 && n >= 1 ? m - ((long)m - 1) % 16 + 15 : 1) * 8);
      safe = B_packed != (double *)0;
      if (safe) {
        if (n >= 1) {
          for (long B_row = 0; B_row < p; B_row++) {
            POLYLOOP_INDEPENDENT
            for (long B_column = 0; B_column < m; B_column++)
              B_packed[(B_column / 16 * p + B_row) * 16 + B_column % 16] = B[B_row][B_column];
          }
        }
        for (long k_tile = 0; k_tile < p; k_tile += 256)
          for (long i_tile = 0; i_tile < n; i_tile += 48)
            for (long j_tile = 0; j_tile < m; j_tile += 16) {
              for (long i_1 = i_tile; i_1 < POLYLOOP_MIN(n - 5, i_tile + 48); i_1 += 6) {
                long j_from = j_tile;
                const long j_to = j_from < POLYLOOP_MIN(m, j_tile + 16) ? POLYLOOP_MIN(m, j_tile + 16) : j_from;
                while (j_to - j_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long j = j_from;
                    const long k_end = POLYLOOP_MIN(p, k_tile + 256);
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
                        const polyloop_f64 B_packed_2_v0 = POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j - j_tile)]);
                        const polyloop_f64 B_packed_2_v1 = POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j + POLYLOOP_LANES(double) - j_tile)]);
                        const polyloop_f64 B_packed_2_v2 = POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j + 2 * POLYLOOP_LANES(double) - j_tile)]);
                        const polyloop_f64 B_packed_2_v3 = POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j + 3 * POLYLOOP_LANES(double) - j_tile)]);
                        C_0_v0 += (double)A[i_1][k] * B_packed_2_v0;
                        C_0_v1 += (double)A[i_1][k] * B_packed_2_v1;
                        C_0_v2 += (double)A[i_1][k] * B_packed_2_v2;
                        C_0_v3 += (double)A[i_1][k] * B_packed_2_v3;
                        C_3_v0 += (double)A[i_1 + 1][k] * B_packed_2_v0;
                        C_3_v1 += (double)A[i_1 + 1][k] * B_packed_2_v1;
                        C_3_v2 += (double)A[i_1 + 1][k] * B_packed_2_v2;
                        C_3_v3 += (double)A[i_1 + 1][k] * B_packed_2_v3;
                        C_5_v0 += (double)A[i_1 + 2][k] * B_packed_2_v0;
                        C_5_v1 += (double)A[i_1 + 2][k] * B_packed_2_v1;
                        C_5_v2 += (double)A[i_1 + 2][k] * B_packed_2_v2;
                        C_5_v3 += (double)A[i_1 + 2][k] * B_packed_2_v3;
                        C_7_v0 += (double)A[i_1 + 3][k] * B_packed_2_v0;
                        C_7_v1 += (double)A[i_1 + 3][k] * B_packed_2_v1;
                        C_7_v2 += (double)A[i_1 + 3][k] * B_packed_2_v2;
                        C_7_v3 += (double)A[i_1 + 3][k] * B_packed_2_v3;
                        C_9_v0 += (double)A[i_1 + 4][k] * B_packed_2_v0;
                        C_9_v1 += (double)A[i_1 + 4][k] * B_packed_2_v1;
                        C_9_v2 += (double)A[i_1 + 4][k] * B_packed_2_v2;
                        C_9_v3 += (double)A[i_1 + 4][k] * B_packed_2_v3;
                        C_11_v0 += (double)A[i_1 + 5][k] * B_packed_2_v0;
                        C_11_v1 += (double)A[i_1 + 5][k] * B_packed_2_v1;
                        C_11_v2 += (double)A[i_1 + 5][k] * B_packed_2_v2;
                        C_11_v3 += (double)A[i_1 + 5][k] * B_packed_2_v3;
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
                    const long k_end = POLYLOOP_MIN(p, k_tile + 256);
                    if (k_tile < k_end) {
                      polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1][j]);
                      polyloop_f64 C_3_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 1][j]);
                      polyloop_f64 C_5_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 2][j]);
                      polyloop_f64 C_7_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 3][j]);
                      polyloop_f64 C_9_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 4][j]);
                      polyloop_f64 C_11_v0 = POLYLOOP_LOAD(polyloop_f64, C[i_1 + 5][j]);
                      for (long k = k_tile; k < k_end; k++) {
                        const polyloop_f64 B_packed_2_v0 = POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j - j_tile)]);
                        C_0_v0 += (double)A[i_1][k] * B_packed_2_v0;
                        C_3_v0 += (double)A[i_1 + 1][k] * B_packed_2_v0;
                        C_5_v0 += (double)A[i_1 + 2][k] * B_packed_2_v0;
                        C_7_v0 += (double)A[i_1 + 3][k] * B_packed_2_v0;
                        C_9_v0 += (double)A[i_1 + 4][k] * B_packed_2_v0;
                        C_11_v0 += (double)A[i_1 + 5][k] * B_packed_2_v0;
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
                for (long j = j_from; j < POLYLOOP_MIN(m, j_tile + 16); j++) {
                  const long k_end = POLYLOOP_MIN(p, k_tile + 256);
                  if (k_tile < k_end) {
                    double C_0 = C[i_1][j];
                    double C_3 = C[i_1 + 1][j];
                    double C_5 = C[i_1 + 2][j];
                    double C_7 = C[i_1 + 3][j];
                    double C_9 = C[i_1 + 4][j];
                    double C_11 = C[i_1 + 5][j];
                    for (long k = k_tile; k < k_end; k++) {
                      const double B_packed_2 = POLYLOOP_ALONE(B_packed[(j_tile / 16 * p + k) * 16 + (j - j_tile)]);
                      C_0 = POLYLOOP_SCALAR(C_0) + POLYLOOP_ALONE(A[i_1][k]) * B_packed_2;
                      C_3 = POLYLOOP_SCALAR(C_3) + POLYLOOP_ALONE(A[i_1 + 1][k]) * B_packed_2;
                      C_5 = POLYLOOP_SCALAR(C_5) + POLYLOOP_ALONE(A[i_1 + 2][k]) * B_packed_2;
                      C_7 = POLYLOOP_SCALAR(C_7) + POLYLOOP_ALONE(A[i_1 + 3][k]) * B_packed_2;
                      C_9 = POLYLOOP_SCALAR(C_9) + POLYLOOP_ALONE(A[i_1 + 4][k]) * B_packed_2;
                      C_11 = POLYLOOP_SCALAR(C_11) + POLYLOOP_ALONE(A[i_1 + 5][k]) * B_packed_2;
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
              for (long i = n - n % 6; i < POLYLOOP_MIN(n, i_tile + 48); i++) {
                long j_from = j_tile;
                const long j_to = j_from < POLYLOOP_MIN(m, j_tile + 16) ? POLYLOOP_MIN(m, j_tile + 16) : j_from;
                while (j_to - j_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long j = j_from;
                    const long k_end = POLYLOOP_MIN(p, k_tile + 256);
                    if (k_tile < k_end) {
                      polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i][j]);
                      polyloop_f64 C_0_v1 = POLYLOOP_LOAD(polyloop_f64, C[i][j + POLYLOOP_LANES(double)]);
                      polyloop_f64 C_0_v2 = POLYLOOP_LOAD(polyloop_f64, C[i][j + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 C_0_v3 = POLYLOOP_LOAD(polyloop_f64, C[i][j + 3 * POLYLOOP_LANES(double)]);
                      for (long k = k_tile; k < k_end; k++) {
                        C_0_v0 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j - j_tile)]);
                        C_0_v1 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j + POLYLOOP_LANES(double) - j_tile)]);
                        C_0_v2 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j + 2 * POLYLOOP_LANES(double) - j_tile)]);
                        C_0_v3 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j + 3 * POLYLOOP_LANES(double) - j_tile)]);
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
                    const long k_end = POLYLOOP_MIN(p, k_tile + 256);
                    if (k_tile < k_end) {
                      polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[i][j]);
                      for (long k = k_tile; k < k_end; k++)
                        C_0_v0 += (double)A[i][k] * POLYLOOP_LOAD(polyloop_f64, B_packed[(j_tile / 16 * p + k) * 16 + (j - j_tile)]);
                      POLYLOOP_STORE(polyloop_f64, C[i][j]) = C_0_v0;
                    }
                  }
                  j_from += POLYLOOP_LANES(double);
                }
                for (long j = j_from; j < POLYLOOP_MIN(m, j_tile + 16); j++) {
                  const long k_end = POLYLOOP_MIN(p, k_tile + 256);
                  if (k_tile < k_end) {
                    double C_0 = C[i][j];
                    for (long k = k_tile; k < k_end; k++)
                      C_0 += A[i][k] * B_packed[(j_tile / 16 * p + k) * 16 + (j - j_tile)];
                    C[i][j] = C_0;
                  }
                }
              }
            }
      }
      __builtin_free(B_packed);
    }
    return safe;
  }
}
/* polyloop: end */

// C += A B.
void matmul(int n, int m, int p, double C[restrict n][m], const double A[restrict n][p],
            const double B[restrict p][m]) {
  { /* polyloop: begin */
  int safe = 0;
  if (POLYLOOP_IS((int long i n j m k p C A B double), "(int long i n j m k p C A B double)") &&
      POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(p, int) &&
      POLYLOOP_TYPE(C, double (*__restrict)[m]) &&
      POLYLOOP_TYPE(A, const double (*__restrict)[p]) &&
      POLYLOOP_TYPE(B, const double (*__restrict)[m]) &&
      POLYLOOP_PAYS((double)(long)n * (double)(long)m * (double)(long)p >= 1728.0 && (long)n >= 4))
    safe = polyloop_kernel_matmul(n, m, p, POLYLOOP_CELLS(C), POLYLOOP_CELLS(A), POLYLOOP_CELLS(B));
  if (!safe) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += A[i][k] * B[k][j];
  }
  /* polyloop: end */ }
}
