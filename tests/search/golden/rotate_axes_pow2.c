// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 6.401e+09 to 3.443e+09
// Power-of-two strides: a cyclic permutation of a tensor's axes.
void rotate_axes_pow2(int n, int m, int p, float B[restrict p][n][m],
                      const float A[restrict n][m][p]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
    if (m >= 1) {
      for (long i = 0; i < n; i++) {
        for (long j_1 = 0; j_1 < 4 * (m / 4); j_1 += 4) {
          POLYLOOP_INDEPENDENT
          for (long k = 0; k < p; k++) {
            B[k][i][j_1] = A[i][j_1][k];
            B[k][i][j_1 + 1] = A[i][j_1 + 1][k];
            B[k][i][j_1 + 2] = A[i][j_1 + 2][k];
            B[k][i][j_1 + 3] = A[i][j_1 + 3][k];
          }
        }
        for (long j = m - m % 4; j < m; j++)
          for (long k = 0; k < p; k++)
            B[k][i][j] = A[i][j][k];
      }
    }
  /* polyloop: end */ }
}
