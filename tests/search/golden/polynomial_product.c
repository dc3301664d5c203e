// interchange: Interchanged: ordered the loops as d, k, s
// tile: Tiled: tiled k, s by 128 x 256
// unroll-and-jam: PartialUnrolled: unrolled d by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.842e+09 to 1.498e+08
// Products of many power series, cut off after n terms.
void polynomial_product(int n, int series, double C[restrict n][series],
                        const double A[restrict n][series], const double B[restrict n][series]) {
  { /* polyloop: begin */
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
    for (long k_tile = 0; k_tile < n; k_tile += 128)
      for (long s_tile = 0; s_tile < series; s_tile += 256) {
        for (long d_1 = k_tile; d_1 < n - 3; d_1 += 4)
          for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(k_tile + 128, d_1 + 1); k_1 += 4) {
            if (d_1 >= k_1 + 4) {
              const long s_end = POLYLOOP_MIN(series, s_tile + 256);
              POLYLOOP_INDEPENDENT
              for (long s = s_tile; s < s_end; s++) {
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
            } else {
              for (long s = s_tile; s < POLYLOOP_MIN(series, s_tile + 256); s++)
                for (long d = d_1; d < d_1 + 4; d++)
                  for (long k = d_1; k <= d; k++)
                    C[d][s] += A[k][s] * B[d - k][s];
            }
          }
        for (long d = n - n % 4; d < n; d++)
          for (long k = k_tile; k < POLYLOOP_MIN(k_tile + 128, d + 1); k++) {
            const long s_end = POLYLOOP_MIN(series, s_tile + 256);
            POLYLOOP_INDEPENDENT
            for (long s = s_tile; s < s_end; s++)
              C[d][s] += A[k][s] * B[d - k][s];
          }
      }
  /* polyloop: end */ }
}
