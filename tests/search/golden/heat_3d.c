// interchange: Interchanged: ordered the loops as j, i, k
// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 6.958e+10 to 5.111e+09
// One explicit Euler step of the heat equation in a box.
void heat_3d(int n, int m, int p, double V[restrict n][m][p], const double U[restrict n][m][p]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    for (long j_1 = 1; j_1 < 4 * (((long)m + 2) >> 2) - 3; j_1 += 4)
      for (long i = 1; i < (long)n - 1; i++) {
        POLYLOOP_INDEPENDENT
        for (long k = 1; k < (long)p - 1; k++) {
          const double U_0 = U[i][j_1][k];
          const double U_4 = U[i][j_1 + 1][k];
          const double U_10 = U[i][j_1 + 2][k];
          const double U_16 = U[i][j_1 + 3][k];
          V[i][j_1][k] = 0.4 * U_0 + 0.1 * (U[i - 1][j_1][k] + U[i + 1][j_1][k] + U[i][j_1 - 1][k] + U_4 + U[i][j_1][k - 1] + U[i][j_1][k + 1]);
          V[i][j_1 + 1][k] = 0.4 * U_4 + 0.1 * (U[i - 1][j_1 + 1][k] + U[i + 1][j_1 + 1][k] + U_0 + U_10 + U[i][j_1 + 1][k - 1] + U[i][j_1 + 1][k + 1]);
          V[i][j_1 + 2][k] = 0.4 * U_10 + 0.1 * (U[i - 1][j_1 + 2][k] + U[i + 1][j_1 + 2][k] + U_4 + U_16 + U[i][j_1 + 2][k - 1] + U[i][j_1 + 2][k + 1]);
          V[i][j_1 + 3][k] = 0.4 * U_16 + 0.1 * (U[i - 1][j_1 + 3][k] + U[i + 1][j_1 + 3][k] + U_10 + U[i][j_1 + 4][k] + U[i][j_1 + 3][k - 1] + U[i][j_1 + 3][k + 1]);
        }
      }
    for (long j = POLYLOOP_MAX(1, 4 * (((long)m + 2) >> 2) - 3); j < (long)m - 1; j++)
      for (long i = 1; i < (long)n - 1; i++)
        for (long k = 1; k < (long)p - 1; k++)
          V[i][j][k] = 0.4 * U[i][j][k] + 0.1 * (U[i - 1][j][k] + U[i + 1][j][k] + U[i][j - 1][k] + U[i][j + 1][k] + U[i][j][k - 1] + U[i][j][k + 1]);
  /* polyloop: end */ }
}
