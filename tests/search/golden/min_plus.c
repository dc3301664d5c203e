// interchange: Interchanged: ordered the loops as i, k, j
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.254e+09 to 1.499e+08
// The (min, +) product, a step of all-pairs shortest paths.
void min_plus(int n, int D[restrict n][n], const int A[restrict n][n], const int B[restrict n][n]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    int through = 0;
    for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
      for (long k_1 = 0; k_1 < (long)n - n % 4; k_1 += 4) {
        if (0 < n) {
          const int A_0 = A[i_1][k_1];
          const int A_3 = A[i_1][k_1 + 1];
          const int A_5 = A[i_1][k_1 + 2];
          const int A_7 = A[i_1][k_1 + 3];
          const int A_9 = A[i_1 + 1][k_1];
          const int A_11 = A[i_1 + 1][k_1 + 1];
          const int A_12 = A[i_1 + 1][k_1 + 2];
          const int A_13 = A[i_1 + 1][k_1 + 3];
          const int A_14 = A[i_1 + 2][k_1];
          const int A_16 = A[i_1 + 2][k_1 + 1];
          const int A_17 = A[i_1 + 2][k_1 + 2];
          const int A_18 = A[i_1 + 2][k_1 + 3];
          const int A_19 = A[i_1 + 3][k_1];
          const int A_21 = A[i_1 + 3][k_1 + 1];
          const int A_22 = A[i_1 + 3][k_1 + 2];
          const int A_23 = A[i_1 + 3][k_1 + 3];
          POLYLOOP_INDEPENDENT
          for (long j = 0; j < n; j++) {
            const int B_1 = B[k_1][j];
            const int B_4 = B[k_1 + 1][j];
            const int B_6 = B[k_1 + 2][j];
            const int B_8 = B[k_1 + 3][j];
            through = A_0 + B_1;
            D[i_1][j] = through < D[i_1][j] ? through : D[i_1][j];
            through = A_3 + B_4;
            D[i_1][j] = through < D[i_1][j] ? through : D[i_1][j];
            through = A_5 + B_6;
            D[i_1][j] = through < D[i_1][j] ? through : D[i_1][j];
            through = A_7 + B_8;
            D[i_1][j] = through < D[i_1][j] ? through : D[i_1][j];
            through = A_9 + B_1;
            D[i_1 + 1][j] = through < D[i_1 + 1][j] ? through : D[i_1 + 1][j];
            through = A_11 + B_4;
            D[i_1 + 1][j] = through < D[i_1 + 1][j] ? through : D[i_1 + 1][j];
            through = A_12 + B_6;
            D[i_1 + 1][j] = through < D[i_1 + 1][j] ? through : D[i_1 + 1][j];
            through = A_13 + B_8;
            D[i_1 + 1][j] = through < D[i_1 + 1][j] ? through : D[i_1 + 1][j];
            through = A_14 + B_1;
            D[i_1 + 2][j] = through < D[i_1 + 2][j] ? through : D[i_1 + 2][j];
            through = A_16 + B_4;
            D[i_1 + 2][j] = through < D[i_1 + 2][j] ? through : D[i_1 + 2][j];
            through = A_17 + B_6;
            D[i_1 + 2][j] = through < D[i_1 + 2][j] ? through : D[i_1 + 2][j];
            through = A_18 + B_8;
            D[i_1 + 2][j] = through < D[i_1 + 2][j] ? through : D[i_1 + 2][j];
            through = A_19 + B_1;
            D[i_1 + 3][j] = through < D[i_1 + 3][j] ? through : D[i_1 + 3][j];
            through = A_21 + B_4;
            D[i_1 + 3][j] = through < D[i_1 + 3][j] ? through : D[i_1 + 3][j];
            through = A_22 + B_6;
            D[i_1 + 3][j] = through < D[i_1 + 3][j] ? through : D[i_1 + 3][j];
            through = A_23 + B_8;
            D[i_1 + 3][j] = through < D[i_1 + 3][j] ? through : D[i_1 + 3][j];
          }
        }
      }
      for (long k = (long)n - n % 4; k < n; k++) {
        if (0 < n) {
          const int A_0 = A[i_1][k];
          const int A_3 = A[i_1 + 1][k];
          const int A_5 = A[i_1 + 2][k];
          const int A_7 = A[i_1 + 3][k];
          POLYLOOP_INDEPENDENT
          for (long j = 0; j < n; j++) {
            const int B_1 = B[k][j];
            through = A_0 + B_1;
            D[i_1][j] = through < D[i_1][j] ? through : D[i_1][j];
            through = A_3 + B_1;
            D[i_1 + 1][j] = through < D[i_1 + 1][j] ? through : D[i_1 + 1][j];
            through = A_5 + B_1;
            D[i_1 + 2][j] = through < D[i_1 + 2][j] ? through : D[i_1 + 2][j];
            through = A_7 + B_1;
            D[i_1 + 3][j] = through < D[i_1 + 3][j] ? through : D[i_1 + 3][j];
          }
        }
      }
    }
    for (long i = POLYLOOP_MAX(0, 4 * (n >> 2)); i < n; i++)
      for (long k = 0; k < n; k++)
        for (long j = 0; j < n; j++) {
          through = A[i][k] + B[k][j];
          D[i][j] = through < D[i][j] ? through : D[i][j];
        }
  /* polyloop: end */ }
}
