// interchange: Interchanged: ordered the loops as i, k, j
// tile: Tiled: tiled i, k, j by 32 x 32 x 32
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 1.92e+09 to 9.71e+07
// The lower triangle of C += A transpose(A).
void gram_lower(int n, int m, double C[restrict n][n], const double A[restrict n][m]) {
  { /* polyloop: begin */
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
    for (long i_tile = 0; i_tile < n; i_tile += 32)
      for (long k_tile = 0; k_tile < m; k_tile += 32)
        for (long j_tile = 0; j_tile < POLYLOOP_MIN(n, i_tile + 32); j_tile += 32) {
          if (n >= i_tile + 4) {
            for (long i_1 = i_tile; i_1 < i_tile + 32; i_1 += 4) {
              if (n >= i_1 + 4) {
                for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(m - 3, k_tile + 32); k_1 += 4) {
                  {
                    const long j_end = POLYLOOP_MIN(j_tile + 32, i_1 + 1);
                    POLYLOOP_INDEPENDENT
                    for (long j = j_tile; j < j_end; j++) {
                      C[i_1][j] += A[i_1][k_1] * A[j][k_1];
                      C[i_1][j] += A[i_1][k_1 + 1] * A[j][k_1 + 1];
                      C[i_1][j] += A[i_1][k_1 + 2] * A[j][k_1 + 2];
                      C[i_1][j] += A[i_1][k_1 + 3] * A[j][k_1 + 3];
                      C[i_1 + 1][j] += A[i_1 + 1][k_1] * A[j][k_1];
                      C[i_1 + 1][j] += A[i_1 + 1][k_1 + 1] * A[j][k_1 + 1];
                      C[i_1 + 1][j] += A[i_1 + 1][k_1 + 2] * A[j][k_1 + 2];
                      C[i_1 + 1][j] += A[i_1 + 1][k_1 + 3] * A[j][k_1 + 3];
                      C[i_1 + 2][j] += A[i_1 + 2][k_1] * A[j][k_1];
                      C[i_1 + 2][j] += A[i_1 + 2][k_1 + 1] * A[j][k_1 + 1];
                      C[i_1 + 2][j] += A[i_1 + 2][k_1 + 2] * A[j][k_1 + 2];
                      C[i_1 + 2][j] += A[i_1 + 2][k_1 + 3] * A[j][k_1 + 3];
                      if (n >= n % 4 + i_1 + 4) {
                        C[i_1 + 3][j] += A[i_1 + 3][k_1] * A[j][k_1];
                        C[i_1 + 3][j] += A[i_1 + 3][k_1 + 1] * A[j][k_1 + 1];
                        C[i_1 + 3][j] += A[i_1 + 3][k_1 + 2] * A[j][k_1 + 2];
                        C[i_1 + 3][j] += A[i_1 + 3][k_1 + 3] * A[j][k_1 + 3];
                      }
                    }
                  }
                  if (j_tile == i_tile) {
                    for (long j = i_1 + 1; j < i_1 + 4; j++)
                      for (long i = j; i < i_1 + 4; i++)
                        for (long k = k_1; k < k_1 + 4; k++)
                          C[i][j] += A[i][k] * A[j][k];
                  }
                }
                for (long k = m - m % 4; k < POLYLOOP_MIN(m, k_tile + 32); k++) {
                  {
                    const long j_end = POLYLOOP_MIN(j_tile + 32, i_1 + 1);
                    POLYLOOP_INDEPENDENT
                    for (long j = j_tile; j < j_end; j++) {
                      C[i_1][j] += A[i_1][k] * A[j][k];
                      C[i_1 + 1][j] += A[i_1 + 1][k] * A[j][k];
                      C[i_1 + 2][j] += A[i_1 + 2][k] * A[j][k];
                      if (n >= n % 4 + i_1 + 4)
                        C[i_1 + 3][j] += A[i_1 + 3][k] * A[j][k];
                    }
                  }
                  if (j_tile == i_tile) {
                    for (long j = i_1 + 1; j < i_1 + 4; j++)
                      for (long i = j; i < i_1 + 4; i++)
                        C[i][j] += A[i][k] * A[j][k];
                  }
                }
              }
            }
          }
          for (long i = n - n % 4; i < POLYLOOP_MIN(n, i_tile + 32); i++)
            for (long k = k_tile; k < POLYLOOP_MIN(m, k_tile + 32); k++) {
              const long j_end = POLYLOOP_MIN(j_tile + 32, i + 1);
              if (j_tile < j_end) {
                const double A_1 = A[i][k];
                POLYLOOP_INDEPENDENT
                for (long j = j_tile; j < j_end; j++)
                  C[i][j] += A_1 * A[j][k];
              }
            }
        }
  /* polyloop: end */ }
}
