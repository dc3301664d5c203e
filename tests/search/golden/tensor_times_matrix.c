// interchange: Interchanged: ordered the loops as i, r, j, k
// tile: Tiled: tiled r, j, k by 64 x 64 x 512
// unroll-and-jam: PartialUnrolled: unrolled r by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 5.999e+12 to 1.785e+11
// The mode-2 product of a tensor and a matrix.
void tensor_times_matrix(int n, int m, int p, int q, double Y[restrict n][q][p],
                         const double X[restrict n][m][p], const double U[restrict q][m]) {
  { /* polyloop: begin */
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
    for (long i = 0; i < n; i++)
      for (long r_tile = 0; r_tile < q; r_tile += 64)
        for (long j_tile = 0; j_tile < m; j_tile += 64)
          for (long k_tile = 0; k_tile < p; k_tile += 512) {
            for (long r_1 = r_tile; r_1 < POLYLOOP_MIN(r_tile + 64, q - q % 4); r_1 += 4) {
              for (long j_1 = j_tile; j_1 < POLYLOOP_MIN(j_tile + 64, m - m % 4); j_1 += 4) {
                const long k_end = POLYLOOP_MIN(p, k_tile + 512);
                if (k_tile < k_end) {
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
                  POLYLOOP_INDEPENDENT
                  for (long k = k_tile; k < k_end; k++) {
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
              for (long j = m - m % 4; j < POLYLOOP_MIN(m, j_tile + 64); j++) {
                const long k_end = POLYLOOP_MIN(p, k_tile + 512);
                if (k_tile < k_end) {
                  const double U_1 = U[r_1][j];
                  const double U_4 = U[r_1 + 1][j];
                  const double U_6 = U[r_1 + 2][j];
                  const double U_8 = U[r_1 + 3][j];
                  POLYLOOP_INDEPENDENT
                  for (long k = k_tile; k < k_end; k++) {
                    const double X_2 = X[i][j][k];
                    Y[i][r_1][k] += U_1 * X_2;
                    Y[i][r_1 + 1][k] += U_4 * X_2;
                    Y[i][r_1 + 2][k] += U_6 * X_2;
                    Y[i][r_1 + 3][k] += U_8 * X_2;
                  }
                }
              }
            }
            for (long r = q - q % 4; r < POLYLOOP_MIN(q, r_tile + 64); r++)
              for (long j = j_tile; j < POLYLOOP_MIN(m, j_tile + 64); j++) {
                const long k_end = POLYLOOP_MIN(p, k_tile + 512);
                if (k_tile < k_end) {
                  const double U_1 = U[r][j];
                  POLYLOOP_INDEPENDENT
                  for (long k = k_tile; k < k_end; k++)
                    Y[i][r][k] += U_1 * X[i][j][k];
                }
              }
          }
  /* polyloop: end */ }
}
