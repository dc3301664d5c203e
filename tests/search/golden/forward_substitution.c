// interchange: Interchanged: ordered the loops as i, k, j
// vectorize: Vectorized: j runs in vectors
// tile: Tiled: tiled i, k, j by 64 x 64 x 512
// unroll-and-jam: PartialUnrolled: 4 iterations of i at a time
// unroll-and-jam: PartialUnrolled: 4 iterations of k at a time
// if-long: Guarded: only from 1452 iterations of j, i, k
// optimize: Optimized: about 31 times as fast, predicted for m=2000, n=2000
// Solve L X = B in place, for a unit lower triangular L.
void forward_substitution(int n, int m, double B[restrict n][m], const double L[restrict n][n]) {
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
#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))
#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    typedef double polyloop_f64 POLYLOOP_VECTOR(double);
    if (POLYLOOP_IS((int long j m i n k B L double), "(int long j m i n k B L double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(B, double (*__restrict)[m]) &&
        POLYLOOP_TYPE(L, const double (*__restrict)[n]) &&
        POLYLOOP_PAYS((double)(long)m * (double)((long)n - 1) * (double)((long)n - 1) >= 1452.0)) {
      for (long i_tile = 0; i_tile < n; i_tile += 64)
        for (long k_tile = 0; k_tile < POLYLOOP_MIN(n - 1, i_tile + 63); k_tile += 64)
          for (long j_tile = 0; j_tile < m; j_tile += 512) {
            if (i_tile == 0 && k_tile == 0) {
              for (long i = 1; i < POLYLOOP_MIN(4, n); i++)
                for (long k = 0; k < i; k++) {
                  const long j_end = POLYLOOP_MIN(m, j_tile + 512);
                  if (j_tile < j_end) {
                    const double L_1 = L[i][k];
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(double)) {
                      {
                        const long j = j_from;
                        POLYLOOP_STORE(polyloop_f64, B[i][j]) = POLYLOOP_LOAD(polyloop_f64, B[i][j]) - (double)L_1 * POLYLOOP_LOAD(polyloop_f64, B[k][j]);
                      }
                      j_from += POLYLOOP_LANES(double);
                    }
                    for (long j = j_from; j < j_end; j++)
                      B[i][j] -= L_1 * B[k][j];
                  }
                }
            }
            for (long i_1 = POLYLOOP_MAX(4, i_tile); i_1 < POLYLOOP_MIN(n - 3, i_tile + 63); i_1 += 4) {
              for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(k_tile + 64, i_1); k_1 += 4) {
                const long j_end = POLYLOOP_MIN(m, j_tile + 512);
                if (j_tile < j_end) {
                  const double L_1 = L[i_1][k_1];
                  const double L_3 = L[i_1][k_1 + 1];
                  const double L_5 = L[i_1][k_1 + 2];
                  const double L_7 = L[i_1][k_1 + 3];
                  const double L_10 = L[i_1 + 1][k_1];
                  const double L_11 = L[i_1 + 1][k_1 + 1];
                  const double L_12 = L[i_1 + 1][k_1 + 2];
                  const double L_13 = L[i_1 + 1][k_1 + 3];
                  const double L_15 = L[i_1 + 2][k_1];
                  const double L_16 = L[i_1 + 2][k_1 + 1];
                  const double L_17 = L[i_1 + 2][k_1 + 2];
                  const double L_18 = L[i_1 + 2][k_1 + 3];
                  const double L_20 = L[i_1 + 3][k_1];
                  const double L_21 = L[i_1 + 3][k_1 + 1];
                  const double L_22 = L[i_1 + 3][k_1 + 2];
                  const double L_23 = L[i_1 + 3][k_1 + 3];
                  long j_from = j_tile;
                  const long j_to = j_from < j_end ? j_end : j_from;
                  while (j_to - j_from >= POLYLOOP_LANES(double)) {
                    {
                      const long j = j_from;
                      polyloop_f64 B_0_v0 = POLYLOOP_LOAD(polyloop_f64, B[i_1][j]);
                      const polyloop_f64 B_2_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1][j]);
                      const polyloop_f64 B_4_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1 + 1][j]);
                      const polyloop_f64 B_6_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1 + 2][j]);
                      const polyloop_f64 B_8_v0 = POLYLOOP_LOAD(polyloop_f64, B[k_1 + 3][j]);
                      polyloop_f64 B_9_v0 = POLYLOOP_LOAD(polyloop_f64, B[i_1 + 1][j]);
                      polyloop_f64 B_14_v0 = POLYLOOP_LOAD(polyloop_f64, B[i_1 + 2][j]);
                      polyloop_f64 B_19_v0 = POLYLOOP_LOAD(polyloop_f64, B[i_1 + 3][j]);
                      B_0_v0 -= (double)L_1 * B_2_v0;
                      B_0_v0 -= (double)L_3 * B_4_v0;
                      B_0_v0 -= (double)L_5 * B_6_v0;
                      B_0_v0 -= (double)L_7 * B_8_v0;
                      B_9_v0 -= (double)L_10 * B_2_v0;
                      B_9_v0 -= (double)L_11 * B_4_v0;
                      B_9_v0 -= (double)L_12 * B_6_v0;
                      B_9_v0 -= (double)L_13 * B_8_v0;
                      B_14_v0 -= (double)L_15 * B_2_v0;
                      B_14_v0 -= (double)L_16 * B_4_v0;
                      B_14_v0 -= (double)L_17 * B_6_v0;
                      B_14_v0 -= (double)L_18 * B_8_v0;
                      B_19_v0 -= (double)L_20 * B_2_v0;
                      B_19_v0 -= (double)L_21 * B_4_v0;
                      B_19_v0 -= (double)L_22 * B_6_v0;
                      B_19_v0 -= (double)L_23 * B_8_v0;
                      POLYLOOP_STORE(polyloop_f64, B[i_1][j]) = B_0_v0;
                      POLYLOOP_STORE(polyloop_f64, B[i_1 + 1][j]) = B_9_v0;
                      POLYLOOP_STORE(polyloop_f64, B[i_1 + 2][j]) = B_14_v0;
                      POLYLOOP_STORE(polyloop_f64, B[i_1 + 3][j]) = B_19_v0;
                    }
                    j_from += POLYLOOP_LANES(double);
                  }
                  for (long j = j_from; j < j_end; j++) {
                    double B_0 = B[i_1][j];
                    const double B_2 = B[k_1][j];
                    const double B_4 = B[k_1 + 1][j];
                    const double B_6 = B[k_1 + 2][j];
                    const double B_8 = B[k_1 + 3][j];
                    double B_9 = B[i_1 + 1][j];
                    double B_14 = B[i_1 + 2][j];
                    double B_19 = B[i_1 + 3][j];
                    B_0 -= L_1 * B_2;
                    B_0 -= L_3 * B_4;
                    B_0 -= L_5 * B_6;
                    B_0 -= L_7 * B_8;
                    B_9 -= L_10 * B_2;
                    B_9 -= L_11 * B_4;
                    B_9 -= L_12 * B_6;
                    B_9 -= L_13 * B_8;
                    B_14 -= L_15 * B_2;
                    B_14 -= L_16 * B_4;
                    B_14 -= L_17 * B_6;
                    B_14 -= L_18 * B_8;
                    B_19 -= L_20 * B_2;
                    B_19 -= L_21 * B_4;
                    B_19 -= L_22 * B_6;
                    B_19 -= L_23 * B_8;
                    B[i_1][j] = B_0;
                    B[i_1 + 1][j] = B_9;
                    B[i_1 + 2][j] = B_14;
                    B[i_1 + 3][j] = B_19;
                  }
                }
              }
              if (k_tile == i_tile) {
                for (long k = i_1; k < i_1 + 3; k++) {
                  long j_from = j_tile;
                  const long j_to = j_from < POLYLOOP_MIN(m, j_tile + 512) ? POLYLOOP_MIN(m, j_tile + 512) : j_from;
                  while (j_to - j_from >= POLYLOOP_LANES(double)) {
                    {
                      const long j = j_from;
                      for (long i = k + 1; i < i_1 + 4; i++)
                        POLYLOOP_STORE(polyloop_f64, B[i][j]) = POLYLOOP_LOAD(polyloop_f64, B[i][j]) - (double)L[i][k] * POLYLOOP_LOAD(polyloop_f64, B[k][j]);
                    }
                    j_from += POLYLOOP_LANES(double);
                  }
                  for (long j = j_from; j < POLYLOOP_MIN(m, j_tile + 512); j++)
                    for (long i = k + 1; i < i_1 + 4; i++)
                      B[i][j] -= L[i][k] * B[k][j];
                }
              }
            }
            for (long i = POLYLOOP_MAX(POLYLOOP_MAX(4, k_tile + 1), n - n % 4); i < POLYLOOP_MIN(n, i_tile + 64); i++)
              for (long k = k_tile; k < POLYLOOP_MIN(k_tile + 64, i); k++) {
                const long j_end = POLYLOOP_MIN(m, j_tile + 512);
                if (j_tile < j_end) {
                  const double L_1 = L[i][k];
                  long j_from = j_tile;
                  const long j_to = j_from < j_end ? j_end : j_from;
                  while (j_to - j_from >= POLYLOOP_LANES(double)) {
                    {
                      const long j = j_from;
                      POLYLOOP_STORE(polyloop_f64, B[i][j]) = POLYLOOP_LOAD(polyloop_f64, B[i][j]) - (double)L_1 * POLYLOOP_LOAD(polyloop_f64, B[k][j]);
                    }
                    j_from += POLYLOOP_LANES(double);
                  }
                  for (long j = j_from; j < j_end; j++)
                    B[i][j] -= L_1 * B[k][j];
                }
              }
          }
    } else {
      for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
          for (int k = 0; k < i; k++)
            B[i][j] -= L[i][k] * B[k][j];
    }
  /* polyloop: end */ }
}
