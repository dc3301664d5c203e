// interchange: Interchanged: ordered the loops as b, i, k, j
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 5.91e+12 to 8.66e+10
// C[b] += A[b] B[b] for each b.
void batched_matmul(int s, int n, int m, int p, float C[restrict s][n][m],
                    const float A[restrict s][n][p], const float B[restrict s][p][m]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
    if (p >= 1 && n >= 1) {
      for (long b = 0; b < s; b++) {
        for (long i_1 = 0; i_1 < 4 * (n / 4); i_1 += 4) {
          for (long k_1 = 0; k_1 < 4 * (p / 4); k_1 += 4) {
            if (0 < m) {
              const float A_1 = A[b][i_1][k_1];
              const float A_3 = A[b][i_1][k_1 + 1];
              const float A_5 = A[b][i_1][k_1 + 2];
              const float A_7 = A[b][i_1][k_1 + 3];
              const float A_10 = A[b][i_1 + 1][k_1];
              const float A_11 = A[b][i_1 + 1][k_1 + 1];
              const float A_12 = A[b][i_1 + 1][k_1 + 2];
              const float A_13 = A[b][i_1 + 1][k_1 + 3];
              const float A_15 = A[b][i_1 + 2][k_1];
              const float A_16 = A[b][i_1 + 2][k_1 + 1];
              const float A_17 = A[b][i_1 + 2][k_1 + 2];
              const float A_18 = A[b][i_1 + 2][k_1 + 3];
              const float A_20 = A[b][i_1 + 3][k_1];
              const float A_21 = A[b][i_1 + 3][k_1 + 1];
              const float A_22 = A[b][i_1 + 3][k_1 + 2];
              const float A_23 = A[b][i_1 + 3][k_1 + 3];
              POLYLOOP_INDEPENDENT
              for (long j = 0; j < m; j++) {
                float C_0 = C[b][i_1][j];
                const float B_2 = B[b][k_1][j];
                const float B_4 = B[b][k_1 + 1][j];
                const float B_6 = B[b][k_1 + 2][j];
                const float B_8 = B[b][k_1 + 3][j];
                float C_9 = C[b][i_1 + 1][j];
                float C_14 = C[b][i_1 + 2][j];
                float C_19 = C[b][i_1 + 3][j];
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
                C[b][i_1][j] = C_0;
                C[b][i_1 + 1][j] = C_9;
                C[b][i_1 + 2][j] = C_14;
                C[b][i_1 + 3][j] = C_19;
              }
            }
          }
          for (long k = p - p % 4; k < p; k++) {
            if (k >= 0) {
              if (0 < m) {
                const float A_1 = A[b][i_1][k];
                const float A_4 = A[b][i_1 + 1][k];
                const float A_6 = A[b][i_1 + 2][k];
                const float A_8 = A[b][i_1 + 3][k];
                POLYLOOP_INDEPENDENT
                for (long j = 0; j < m; j++) {
                  const float B_2 = B[b][k][j];
                  C[b][i_1][j] += A_1 * B_2;
                  C[b][i_1 + 1][j] += A_4 * B_2;
                  C[b][i_1 + 2][j] += A_6 * B_2;
                  C[b][i_1 + 3][j] += A_8 * B_2;
                }
              }
            }
          }
        }
        for (long i = n - n % 4; i < n; i++)
          for (long k = 0; k < p; k++)
            for (long j = 0; j < m; j++)
              C[b][i][j] += A[b][i][k] * B[b][k][j];
      }
    }
  /* polyloop: end */ }
}
