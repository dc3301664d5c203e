// distribute: Distributed: the statements around loop k get loops of their own
// interchange: Interchanged: ordered the loops as i, j, k, r
// vectorize: Vectorized: r runs in vectors
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 2.557e+09 to 1.425e+08
// if-long: Guarded: runs only if i x r x j x k has 4096 iterations
// if-long: Guarded: runs only if r has 8 iterations
// A matricized tensor times a Khatri-Rao product.
void khatri_rao_product(int n, int m, int p, int rank, double M[restrict n][rank],
                        const double X[restrict n][m][p], const double B[restrict m][rank],
                        const double C[restrict p][rank]) {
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
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    if (POLYLOOP_IS((int long i n r rank M j m k p X B C double), "(int long i n r rank M j m k p X B C double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(rank, int) &&
        POLYLOOP_TYPE(M, double (*__restrict)[rank]) && POLYLOOP_TYPE(m, int) &&
        POLYLOOP_TYPE(p, int) && POLYLOOP_TYPE(X, const double (*__restrict)[m][p]) &&
        POLYLOOP_TYPE(B, const double (*__restrict)[rank]) &&
        POLYLOOP_TYPE(C, const double (*__restrict)[rank]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)rank * (double)(long)m * (double)(long)p >= 4096.0 && (long)rank >= 8)) {
      for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
        POLYLOOP_INDEPENDENT
        for (long r = 0; r < rank; r++) {
          M[i_1][r] = 0;
          M[i_1 + 1][r] = 0;
          M[i_1 + 2][r] = 0;
          M[i_1 + 3][r] = 0;
        }
        if (p >= 1) {
          for (long j = 0; j < m; j++) {
            for (long k_1 = 0; k_1 < 4 * (p / 4); k_1 += 4) {
              if (0 < rank) {
                const double X_1 = X[i_1][j][k_1];
                const double X_4 = X[i_1][j][k_1 + 1];
                const double X_6 = X[i_1][j][k_1 + 2];
                const double X_8 = X[i_1][j][k_1 + 3];
                const double X_11 = X[i_1 + 1][j][k_1];
                const double X_12 = X[i_1 + 1][j][k_1 + 1];
                const double X_13 = X[i_1 + 1][j][k_1 + 2];
                const double X_14 = X[i_1 + 1][j][k_1 + 3];
                const double X_16 = X[i_1 + 2][j][k_1];
                const double X_17 = X[i_1 + 2][j][k_1 + 1];
                const double X_18 = X[i_1 + 2][j][k_1 + 2];
                const double X_19 = X[i_1 + 2][j][k_1 + 3];
                const double X_21 = X[i_1 + 3][j][k_1];
                const double X_22 = X[i_1 + 3][j][k_1 + 1];
                const double X_23 = X[i_1 + 3][j][k_1 + 2];
                const double X_24 = X[i_1 + 3][j][k_1 + 3];
                typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                {
                  long r_from = 0;
                  const long r_to = r_from < rank ? rank : r_from;
                  while (r_to - r_from >= POLYLOOP_LANES(double)) {
                    {
                      const long r = r_from;
                      polyloop_f64 M_0_v0 = POLYLOOP_LOAD(polyloop_f64, M[i_1][r]);
                      const polyloop_f64 B_2_v0 = POLYLOOP_LOAD(polyloop_f64, B[j][r]);
                      const polyloop_f64 C_3_v0 = POLYLOOP_LOAD(polyloop_f64, C[k_1][r]);
                      const polyloop_f64 C_5_v0 = POLYLOOP_LOAD(polyloop_f64, C[k_1 + 1][r]);
                      const polyloop_f64 C_7_v0 = POLYLOOP_LOAD(polyloop_f64, C[k_1 + 2][r]);
                      const polyloop_f64 C_9_v0 = POLYLOOP_LOAD(polyloop_f64, C[k_1 + 3][r]);
                      polyloop_f64 M_10_v0 = POLYLOOP_LOAD(polyloop_f64, M[i_1 + 1][r]);
                      polyloop_f64 M_15_v0 = POLYLOOP_LOAD(polyloop_f64, M[i_1 + 2][r]);
                      polyloop_f64 M_20_v0 = POLYLOOP_LOAD(polyloop_f64, M[i_1 + 3][r]);
                      M_0_v0 += (double)X_1 * B_2_v0 * C_3_v0;
                      M_0_v0 += (double)X_4 * B_2_v0 * C_5_v0;
                      M_0_v0 += (double)X_6 * B_2_v0 * C_7_v0;
                      M_0_v0 += (double)X_8 * B_2_v0 * C_9_v0;
                      M_10_v0 += (double)X_11 * B_2_v0 * C_3_v0;
                      M_10_v0 += (double)X_12 * B_2_v0 * C_5_v0;
                      M_10_v0 += (double)X_13 * B_2_v0 * C_7_v0;
                      M_10_v0 += (double)X_14 * B_2_v0 * C_9_v0;
                      M_15_v0 += (double)X_16 * B_2_v0 * C_3_v0;
                      M_15_v0 += (double)X_17 * B_2_v0 * C_5_v0;
                      M_15_v0 += (double)X_18 * B_2_v0 * C_7_v0;
                      M_15_v0 += (double)X_19 * B_2_v0 * C_9_v0;
                      M_20_v0 += (double)X_21 * B_2_v0 * C_3_v0;
                      M_20_v0 += (double)X_22 * B_2_v0 * C_5_v0;
                      M_20_v0 += (double)X_23 * B_2_v0 * C_7_v0;
                      M_20_v0 += (double)X_24 * B_2_v0 * C_9_v0;
                      POLYLOOP_STORE(polyloop_f64, M[i_1][r]) = M_0_v0;
                      POLYLOOP_STORE(polyloop_f64, M[i_1 + 1][r]) = M_10_v0;
                      POLYLOOP_STORE(polyloop_f64, M[i_1 + 2][r]) = M_15_v0;
                      POLYLOOP_STORE(polyloop_f64, M[i_1 + 3][r]) = M_20_v0;
                    }
                    r_from += POLYLOOP_LANES(double);
                  }
                  for (long r = r_from; r < rank; r++) {
                    double M_0 = M[i_1][r];
                    const double B_2 = B[j][r];
                    const double C_3 = C[k_1][r];
                    const double C_5 = C[k_1 + 1][r];
                    const double C_7 = C[k_1 + 2][r];
                    const double C_9 = C[k_1 + 3][r];
                    double M_10 = M[i_1 + 1][r];
                    double M_15 = M[i_1 + 2][r];
                    double M_20 = M[i_1 + 3][r];
                    M_0 += X_1 * B_2 * C_3;
                    M_0 += X_4 * B_2 * C_5;
                    M_0 += X_6 * B_2 * C_7;
                    M_0 += X_8 * B_2 * C_9;
                    M_10 += X_11 * B_2 * C_3;
                    M_10 += X_12 * B_2 * C_5;
                    M_10 += X_13 * B_2 * C_7;
                    M_10 += X_14 * B_2 * C_9;
                    M_15 += X_16 * B_2 * C_3;
                    M_15 += X_17 * B_2 * C_5;
                    M_15 += X_18 * B_2 * C_7;
                    M_15 += X_19 * B_2 * C_9;
                    M_20 += X_21 * B_2 * C_3;
                    M_20 += X_22 * B_2 * C_5;
                    M_20 += X_23 * B_2 * C_7;
                    M_20 += X_24 * B_2 * C_9;
                    M[i_1][r] = M_0;
                    M[i_1 + 1][r] = M_10;
                    M[i_1 + 2][r] = M_15;
                    M[i_1 + 3][r] = M_20;
                  }
                }
              }
            }
            for (long k = p - p % 4; k < p; k++) {
              if (k >= 0) {
                if (0 < rank) {
                  const double X_1 = X[i_1][j][k];
                  const double X_5 = X[i_1 + 1][j][k];
                  const double X_7 = X[i_1 + 2][j][k];
                  const double X_9 = X[i_1 + 3][j][k];
                  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                  {
                    long r_from = 0;
                    const long r_to = r_from < rank ? rank : r_from;
                    while (r_to - r_from >= POLYLOOP_LANES(double)) {
                      {
                        const long r = r_from;
                        const polyloop_f64 B_2_v0 = POLYLOOP_LOAD(polyloop_f64, B[j][r]);
                        const polyloop_f64 C_3_v0 = POLYLOOP_LOAD(polyloop_f64, C[k][r]);
                        POLYLOOP_STORE(polyloop_f64, M[i_1][r]) = POLYLOOP_LOAD(polyloop_f64, M[i_1][r]) + (double)X_1 * B_2_v0 * C_3_v0;
                        POLYLOOP_STORE(polyloop_f64, M[i_1 + 1][r]) = POLYLOOP_LOAD(polyloop_f64, M[i_1 + 1][r]) + (double)X_5 * B_2_v0 * C_3_v0;
                        POLYLOOP_STORE(polyloop_f64, M[i_1 + 2][r]) = POLYLOOP_LOAD(polyloop_f64, M[i_1 + 2][r]) + (double)X_7 * B_2_v0 * C_3_v0;
                        POLYLOOP_STORE(polyloop_f64, M[i_1 + 3][r]) = POLYLOOP_LOAD(polyloop_f64, M[i_1 + 3][r]) + (double)X_9 * B_2_v0 * C_3_v0;
                      }
                      r_from += POLYLOOP_LANES(double);
                    }
                    for (long r = r_from; r < rank; r++) {
                      const double B_2 = B[j][r];
                      const double C_3 = C[k][r];
                      M[i_1][r] += X_1 * B_2 * C_3;
                      M[i_1 + 1][r] += X_5 * B_2 * C_3;
                      M[i_1 + 2][r] += X_7 * B_2 * C_3;
                      M[i_1 + 3][r] += X_9 * B_2 * C_3;
                    }
                  }
                }
              }
            }
          }
        }
      }
      for (long i = POLYLOOP_MAX(0, 4 * (n >> 2)); i < n; i++) {
        for (long r = 0; r < rank; r++)
          M[i][r] = 0;
        for (long j = 0; j < m; j++)
          for (long k = 0; k < p; k++) {
            if (0 < rank) {
              const double X_1 = X[i][j][k];
              typedef double polyloop_f64 POLYLOOP_VECTOR(double);
              {
                long r_from = 0;
                const long r_to = r_from < rank ? rank : r_from;
                while (r_to - r_from >= POLYLOOP_LANES(double)) {
                  {
                    const long r = r_from;
                    POLYLOOP_STORE(polyloop_f64, M[i][r]) = POLYLOOP_LOAD(polyloop_f64, M[i][r]) + (double)X_1 * POLYLOOP_LOAD(polyloop_f64, B[j][r]) * POLYLOOP_LOAD(polyloop_f64, C[k][r]);
                  }
                  r_from += POLYLOOP_LANES(double);
                }
                for (long r = r_from; r < rank; r++)
                  M[i][r] += X_1 * B[j][r] * C[k][r];
              }
            }
          }
      }
    } else {
      for (int i = 0; i < n; i++)
        for (int r = 0; r < rank; r++) {
          M[i][r] = 0;
          for (int j = 0; j < m; j++)
            for (int k = 0; k < p; k++)
              M[i][r] += X[i][j][k] * B[j][r] * C[k][r];
        }
    }
  /* polyloop: end */ }
}
