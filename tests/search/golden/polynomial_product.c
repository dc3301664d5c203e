// interchange: Interchanged: ordered the loops as d, k, s
// vectorize: Vectorized: s runs in vectors
// tile: Tiled: tiled d, k, s by 128 x 128 x 256
// unroll-and-jam: PartialUnrolled: unrolled d by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 6.857e+10 to 8.82e+08
// if-long: Guarded: runs only if s x d x k has 4096 iterations
// if-long: Guarded: runs only if s has 8 iterations
// Products of many power series, cut off after n terms.
void polynomial_product(int n, int series, double C[restrict n][series],
                        const double A[restrict n][series], const double B[restrict n][series]) {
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
    if (POLYLOOP_IS((int long s series d n k C A B double), "(int long s series d n k C A B double)") &&
        POLYLOOP_TYPE(series, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(C, double (*__restrict)[series]) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[series]) &&
        POLYLOOP_TYPE(B, const double (*__restrict)[series]) &&
        POLYLOOP_PAYS((double)(long)series * (double)(long)n * (double)(long)n >= 4096.0 && (long)series >= 8)) {
      for (long d_tile = 0; d_tile < n; d_tile += 128)
        for (long k_tile = 0; k_tile < POLYLOOP_MIN(n, d_tile + 128); k_tile += 128)
          for (long s_tile = 0; s_tile < series; s_tile += 256) {
            for (long d_1 = d_tile; d_1 < POLYLOOP_MIN(n - 3, d_tile + 128); d_1 += 4)
              for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(k_tile + 128, d_1 + 1); k_1 += 4) {
                if (d_1 >= k_1 + 4) {
                  const long s_end = POLYLOOP_MIN(series, s_tile + 256);
                  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                  {
                    long s_from = s_tile;
                    const long s_to = s_from < s_end ? s_end : s_from;
                    while (s_to - s_from >= POLYLOOP_LANES(double)) {
                      {
                        const long s = s_from;
                        polyloop_f64 C_0_v0 = POLYLOOP_LOAD(polyloop_f64, C[d_1][s]);
                        const polyloop_f64 A_1_v0 = POLYLOOP_LOAD(polyloop_f64, A[k_1][s]);
                        const polyloop_f64 B_2_v0 = POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1][s]);
                        const polyloop_f64 A_3_v0 = POLYLOOP_LOAD(polyloop_f64, A[k_1 + 1][s]);
                        const polyloop_f64 B_4_v0 = POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1 - 1][s]);
                        const polyloop_f64 A_5_v0 = POLYLOOP_LOAD(polyloop_f64, A[k_1 + 2][s]);
                        const polyloop_f64 B_6_v0 = POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1 - 2][s]);
                        const polyloop_f64 A_7_v0 = POLYLOOP_LOAD(polyloop_f64, A[k_1 + 3][s]);
                        polyloop_f64 C_9_v0 = POLYLOOP_LOAD(polyloop_f64, C[d_1 + 1][s]);
                        const polyloop_f64 B_10_v0 = POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1 + 1][s]);
                        polyloop_f64 C_11_v0 = POLYLOOP_LOAD(polyloop_f64, C[d_1 + 2][s]);
                        const polyloop_f64 B_12_v0 = POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1 + 2][s]);
                        polyloop_f64 C_13_v0 = POLYLOOP_LOAD(polyloop_f64, C[d_1 + 3][s]);
                        C_0_v0 += A_1_v0 * B_2_v0;
                        C_0_v0 += A_3_v0 * B_4_v0;
                        C_0_v0 += A_5_v0 * B_6_v0;
                        C_0_v0 += A_7_v0 * POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1 - 3][s]);
                        C_9_v0 += A_1_v0 * B_10_v0;
                        C_9_v0 += A_3_v0 * B_2_v0;
                        C_9_v0 += A_5_v0 * B_4_v0;
                        C_9_v0 += A_7_v0 * B_6_v0;
                        C_11_v0 += A_1_v0 * B_12_v0;
                        C_11_v0 += A_3_v0 * B_10_v0;
                        C_11_v0 += A_5_v0 * B_2_v0;
                        C_11_v0 += A_7_v0 * B_4_v0;
                        C_13_v0 += A_1_v0 * POLYLOOP_LOAD(polyloop_f64, B[d_1 - k_1 + 3][s]);
                        C_13_v0 += A_3_v0 * B_12_v0;
                        C_13_v0 += A_5_v0 * B_10_v0;
                        C_13_v0 += A_7_v0 * B_2_v0;
                        POLYLOOP_STORE(polyloop_f64, C[d_1][s]) = C_0_v0;
                        POLYLOOP_STORE(polyloop_f64, C[d_1 + 1][s]) = C_9_v0;
                        POLYLOOP_STORE(polyloop_f64, C[d_1 + 2][s]) = C_11_v0;
                        POLYLOOP_STORE(polyloop_f64, C[d_1 + 3][s]) = C_13_v0;
                      }
                      s_from += POLYLOOP_LANES(double);
                    }
                    for (long s = s_from; s < s_end; s++) {
                      double C_0 = C[d_1][s];
                      const double A_1 = A[k_1][s];
                      const double B_2 = B[d_1 - k_1][s];
                      const double A_3 = A[k_1 + 1][s];
                      const double B_4 = B[d_1 - k_1 - 1][s];
                      const double A_5 = A[k_1 + 2][s];
                      const double B_6 = B[d_1 - k_1 - 2][s];
                      const double A_7 = A[k_1 + 3][s];
                      double C_9 = C[d_1 + 1][s];
                      const double B_10 = B[d_1 - k_1 + 1][s];
                      double C_11 = C[d_1 + 2][s];
                      const double B_12 = B[d_1 - k_1 + 2][s];
                      double C_13 = C[d_1 + 3][s];
                      C_0 += A_1 * B_2;
                      C_0 += A_3 * B_4;
                      C_0 += A_5 * B_6;
                      C_0 += A_7 * B[d_1 - k_1 - 3][s];
                      C_9 += A_1 * B_10;
                      C_9 += A_3 * B_2;
                      C_9 += A_5 * B_4;
                      C_9 += A_7 * B_6;
                      C_11 += A_1 * B_12;
                      C_11 += A_3 * B_10;
                      C_11 += A_5 * B_2;
                      C_11 += A_7 * B_4;
                      C_13 += A_1 * B[d_1 - k_1 + 3][s];
                      C_13 += A_3 * B_12;
                      C_13 += A_5 * B_10;
                      C_13 += A_7 * B_2;
                      C[d_1][s] = C_0;
                      C[d_1 + 1][s] = C_9;
                      C[d_1 + 2][s] = C_11;
                      C[d_1 + 3][s] = C_13;
                    }
                  }
                } else {
                  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                  {
                    long s_from = s_tile;
                    const long s_to = s_from < POLYLOOP_MIN(series, s_tile + 256) ? POLYLOOP_MIN(series, s_tile + 256) : s_from;
                    while (s_to - s_from >= POLYLOOP_LANES(double)) {
                      {
                        const long s = s_from;
                        for (long d = d_1; d < d_1 + 4; d++)
                          for (long k = d_1; k <= d; k++)
                            POLYLOOP_STORE(polyloop_f64, C[d][s]) = POLYLOOP_LOAD(polyloop_f64, C[d][s]) + POLYLOOP_LOAD(polyloop_f64, A[k][s]) * POLYLOOP_LOAD(polyloop_f64, B[d - k][s]);
                      }
                      s_from += POLYLOOP_LANES(double);
                    }
                    for (long s = s_from; s < POLYLOOP_MIN(series, s_tile + 256); s++)
                      for (long d = d_1; d < d_1 + 4; d++)
                        for (long k = d_1; k <= d; k++)
                          C[d][s] += A[k][s] * B[d - k][s];
                  }
                }
              }
            for (long d = n - n % 4; d < POLYLOOP_MIN(n, d_tile + 128); d++)
              for (long k = k_tile; k < POLYLOOP_MIN(k_tile + 128, d + 1); k++) {
                const long s_end = POLYLOOP_MIN(series, s_tile + 256);
                typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                {
                  long s_from = s_tile;
                  const long s_to = s_from < s_end ? s_end : s_from;
                  while (s_to - s_from >= POLYLOOP_LANES(double)) {
                    {
                      const long s = s_from;
                      POLYLOOP_STORE(polyloop_f64, C[d][s]) = POLYLOOP_LOAD(polyloop_f64, C[d][s]) + POLYLOOP_LOAD(polyloop_f64, A[k][s]) * POLYLOOP_LOAD(polyloop_f64, B[d - k][s]);
                    }
                    s_from += POLYLOOP_LANES(double);
                  }
                  for (long s = s_from; s < s_end; s++)
                    C[d][s] += A[k][s] * B[d - k][s];
                }
              }
          }
    } else {
      for (int s = 0; s < series; s++)
        for (int d = 0; d < n; d++)
          for (int k = 0; k <= d; k++)
            C[d][s] += A[k][s] * B[d - k][s];
    }
  /* polyloop: end */ }
}
