// distribute: Distributed: the statements around loop k get loops of their own
// interchange: Interchanged: ordered the loops as i, j, k, r
// tile: Tiled: tiled r by 256
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 6.009e+12 to 3.074e+11
// A matricized tensor times a Khatri-Rao product.
void khatri_rao_product(int n, int m, int p, int rank, double M[restrict n][rank],
                        const double X[restrict n][m][p], const double B[restrict m][rank],
                        const double C[restrict p][rank]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
      POLYLOOP_INDEPENDENT
      for (long r = 0; r < rank; r++) {
        M[i_1][r] = 0;
        M[i_1 + 1][r] = 0;
        M[i_1 + 2][r] = 0;
        M[i_1 + 3][r] = 0;
      }
      if (p >= 1) {
        for (long j = 0; j < m; j++)
          for (long r_tile = 0; r_tile < rank; r_tile += 256) {
            for (long k_1 = 0; k_1 < 4 * (p / 4); k_1 += 4) {
              const long r_end = POLYLOOP_MIN(rank, r_tile + 256);
              if (r_tile < r_end) {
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
                POLYLOOP_INDEPENDENT
                for (long r = r_tile; r < r_end; r++) {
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
            for (long k = p - p % 4; k < p; k++) {
              if (k >= 0) {
                const long r_end = POLYLOOP_MIN(rank, r_tile + 256);
                if (r_tile < r_end) {
                  const double X_1 = X[i_1][j][k];
                  const double X_5 = X[i_1 + 1][j][k];
                  const double X_7 = X[i_1 + 2][j][k];
                  const double X_9 = X[i_1 + 3][j][k];
                  POLYLOOP_INDEPENDENT
                  for (long r = r_tile; r < r_end; r++) {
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
    for (long i = POLYLOOP_MAX(0, 4 * (n >> 2)); i < n; i++) {
      for (long r = 0; r < rank; r++)
        M[i][r] = 0;
      for (long j = 0; j < m; j++)
        for (long r_tile = 0; r_tile < rank; r_tile += 256)
          for (long k = 0; k < p; k++) {
            const long r_end = POLYLOOP_MIN(rank, r_tile + 256);
            if (r_tile < r_end) {
              const double X_1 = X[i][j][k];
              POLYLOOP_INDEPENDENT
              for (long r = r_tile; r < r_end; r++)
                M[i][r] += X_1 * B[j][r] * C[k][r];
            }
          }
    }
  /* polyloop: end */ }
}
