// interchange: Interchanged: ordered the loops as i, r, j, k
// vectorize: Vectorized: k runs in vectors
// unroll-and-jam: PartialUnrolled: unrolled r by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 2.536e+09 to 9.327e+07
// if-long: Guarded: runs only if i x r x k x j has 4096 iterations
// if-long: Guarded: runs only if k has 8 iterations
// The mode-2 product of a tensor and a matrix.
void tensor_times_matrix(int n, int m, int p, int q, double Y[restrict n][q][p],
                         const double X[restrict n][m][p], const double U[restrict q][m]) {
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
    if (POLYLOOP_IS((int long i n r q k p j m Y U X double), "(int long i n r q k p j m Y U X double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(q, int) && POLYLOOP_TYPE(p, int) &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(Y, double (*__restrict)[q][p]) &&
        POLYLOOP_TYPE(U, const double (*__restrict)[m]) &&
        POLYLOOP_TYPE(X, const double (*__restrict)[m][p]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)q * (double)(long)p * (double)(long)m >= 4096.0 && (long)p >= 8)) {
      if (m >= 1 && q >= 1) {
        for (long i = 0; i < n; i++) {
          for (long r_1 = 0; r_1 < 4 * (q / 4); r_1 += 4) {
            for (long j_1 = 0; j_1 < 4 * (m / 4); j_1 += 4) {
              if (0 < p) {
                const double U_1 = U[r_1][j_1];
                const double U_3 = U[r_1][j_1 + 1];
                const double U_5 = U[r_1][j_1 + 2];
                const double U_7 = U[r_1][j_1 + 3];
                const double U_10 = U[r_1 + 1][j_1];
                const double U_11 = U[r_1 + 1][j_1 + 1];
                const double U_12 = U[r_1 + 1][j_1 + 2];
                const double U_13 = U[r_1 + 1][j_1 + 3];
                const double U_15 = U[r_1 + 2][j_1];
                const double U_16 = U[r_1 + 2][j_1 + 1];
                const double U_17 = U[r_1 + 2][j_1 + 2];
                const double U_18 = U[r_1 + 2][j_1 + 3];
                const double U_20 = U[r_1 + 3][j_1];
                const double U_21 = U[r_1 + 3][j_1 + 1];
                const double U_22 = U[r_1 + 3][j_1 + 2];
                const double U_23 = U[r_1 + 3][j_1 + 3];
                typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                {
                  long k_from = 0;
                  const long k_to = k_from < p ? p : k_from;
                  while (k_to - k_from >= POLYLOOP_LANES(double)) {
                    {
                      const long k = k_from;
                      polyloop_f64 Y_0_v0 = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1][k]);
                      const polyloop_f64 X_2_v0 = POLYLOOP_LOAD(polyloop_f64, X[i][j_1][k]);
                      const polyloop_f64 X_4_v0 = POLYLOOP_LOAD(polyloop_f64, X[i][j_1 + 1][k]);
                      const polyloop_f64 X_6_v0 = POLYLOOP_LOAD(polyloop_f64, X[i][j_1 + 2][k]);
                      const polyloop_f64 X_8_v0 = POLYLOOP_LOAD(polyloop_f64, X[i][j_1 + 3][k]);
                      polyloop_f64 Y_9_v0 = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1 + 1][k]);
                      polyloop_f64 Y_14_v0 = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1 + 2][k]);
                      polyloop_f64 Y_19_v0 = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1 + 3][k]);
                      Y_0_v0 += (double)U_1 * X_2_v0;
                      Y_0_v0 += (double)U_3 * X_4_v0;
                      Y_0_v0 += (double)U_5 * X_6_v0;
                      Y_0_v0 += (double)U_7 * X_8_v0;
                      Y_9_v0 += (double)U_10 * X_2_v0;
                      Y_9_v0 += (double)U_11 * X_4_v0;
                      Y_9_v0 += (double)U_12 * X_6_v0;
                      Y_9_v0 += (double)U_13 * X_8_v0;
                      Y_14_v0 += (double)U_15 * X_2_v0;
                      Y_14_v0 += (double)U_16 * X_4_v0;
                      Y_14_v0 += (double)U_17 * X_6_v0;
                      Y_14_v0 += (double)U_18 * X_8_v0;
                      Y_19_v0 += (double)U_20 * X_2_v0;
                      Y_19_v0 += (double)U_21 * X_4_v0;
                      Y_19_v0 += (double)U_22 * X_6_v0;
                      Y_19_v0 += (double)U_23 * X_8_v0;
                      POLYLOOP_STORE(polyloop_f64, Y[i][r_1][k]) = Y_0_v0;
                      POLYLOOP_STORE(polyloop_f64, Y[i][r_1 + 1][k]) = Y_9_v0;
                      POLYLOOP_STORE(polyloop_f64, Y[i][r_1 + 2][k]) = Y_14_v0;
                      POLYLOOP_STORE(polyloop_f64, Y[i][r_1 + 3][k]) = Y_19_v0;
                    }
                    k_from += POLYLOOP_LANES(double);
                  }
                  for (long k = k_from; k < p; k++) {
                    double Y_0 = Y[i][r_1][k];
                    const double X_2 = X[i][j_1][k];
                    const double X_4 = X[i][j_1 + 1][k];
                    const double X_6 = X[i][j_1 + 2][k];
                    const double X_8 = X[i][j_1 + 3][k];
                    double Y_9 = Y[i][r_1 + 1][k];
                    double Y_14 = Y[i][r_1 + 2][k];
                    double Y_19 = Y[i][r_1 + 3][k];
                    Y_0 += U_1 * X_2;
                    Y_0 += U_3 * X_4;
                    Y_0 += U_5 * X_6;
                    Y_0 += U_7 * X_8;
                    Y_9 += U_10 * X_2;
                    Y_9 += U_11 * X_4;
                    Y_9 += U_12 * X_6;
                    Y_9 += U_13 * X_8;
                    Y_14 += U_15 * X_2;
                    Y_14 += U_16 * X_4;
                    Y_14 += U_17 * X_6;
                    Y_14 += U_18 * X_8;
                    Y_19 += U_20 * X_2;
                    Y_19 += U_21 * X_4;
                    Y_19 += U_22 * X_6;
                    Y_19 += U_23 * X_8;
                    Y[i][r_1][k] = Y_0;
                    Y[i][r_1 + 1][k] = Y_9;
                    Y[i][r_1 + 2][k] = Y_14;
                    Y[i][r_1 + 3][k] = Y_19;
                  }
                }
              }
            }
            for (long j = m - m % 4; j < m; j++) {
              if (j >= 0) {
                if (0 < p) {
                  const double U_1 = U[r_1][j];
                  const double U_4 = U[r_1 + 1][j];
                  const double U_6 = U[r_1 + 2][j];
                  const double U_8 = U[r_1 + 3][j];
                  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                  {
                    long k_from = 0;
                    const long k_to = k_from < p ? p : k_from;
                    while (k_to - k_from >= POLYLOOP_LANES(double)) {
                      {
                        const long k = k_from;
                        const polyloop_f64 X_2_v0 = POLYLOOP_LOAD(polyloop_f64, X[i][j][k]);
                        POLYLOOP_STORE(polyloop_f64, Y[i][r_1][k]) = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1][k]) + (double)U_1 * X_2_v0;
                        POLYLOOP_STORE(polyloop_f64, Y[i][r_1 + 1][k]) = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1 + 1][k]) + (double)U_4 * X_2_v0;
                        POLYLOOP_STORE(polyloop_f64, Y[i][r_1 + 2][k]) = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1 + 2][k]) + (double)U_6 * X_2_v0;
                        POLYLOOP_STORE(polyloop_f64, Y[i][r_1 + 3][k]) = POLYLOOP_LOAD(polyloop_f64, Y[i][r_1 + 3][k]) + (double)U_8 * X_2_v0;
                      }
                      k_from += POLYLOOP_LANES(double);
                    }
                    for (long k = k_from; k < p; k++) {
                      const double X_2 = X[i][j][k];
                      Y[i][r_1][k] += U_1 * X_2;
                      Y[i][r_1 + 1][k] += U_4 * X_2;
                      Y[i][r_1 + 2][k] += U_6 * X_2;
                      Y[i][r_1 + 3][k] += U_8 * X_2;
                    }
                  }
                }
              }
            }
          }
          for (long r = q - q % 4; r < q; r++)
            for (long j = 0; j < m; j++) {
              if (0 < p) {
                const double U_1 = U[r][j];
                typedef double polyloop_f64 POLYLOOP_VECTOR(double);
                {
                  long k_from = 0;
                  const long k_to = k_from < p ? p : k_from;
                  while (k_to - k_from >= POLYLOOP_LANES(double)) {
                    {
                      const long k = k_from;
                      POLYLOOP_STORE(polyloop_f64, Y[i][r][k]) = POLYLOOP_LOAD(polyloop_f64, Y[i][r][k]) + (double)U_1 * POLYLOOP_LOAD(polyloop_f64, X[i][j][k]);
                    }
                    k_from += POLYLOOP_LANES(double);
                  }
                  for (long k = k_from; k < p; k++)
                    Y[i][r][k] += U_1 * X[i][j][k];
                }
              }
            }
        }
      }
    } else {
      for (int i = 0; i < n; i++)
        for (int r = 0; r < q; r++)
          for (int k = 0; k < p; k++)
            for (int j = 0; j < m; j++)
              Y[i][r][k] += U[r][j] * X[i][j][k];
    }
  /* polyloop: end */ }
}
