// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 8.872e+06 to 5.974e+06
// Power-of-two strides: only the majority's rows share cache sets.
void add_transposed_pow2(int n, int m, double C[restrict n][m], const double A[restrict m][n],
                         const double B[restrict m][n]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    for (long j_1 = 0; j_1 < 4 * (m >> 2); j_1 += 4) {
      POLYLOOP_INDEPENDENT
      for (long i = 0; i < n; i++) {
        C[i][j_1] = A[j_1][i] + B[j_1][i];
        C[i][j_1 + 1] = A[j_1 + 1][i] + B[j_1 + 1][i];
        C[i][j_1 + 2] = A[j_1 + 2][i] + B[j_1 + 2][i];
        C[i][j_1 + 3] = A[j_1 + 3][i] + B[j_1 + 3][i];
      }
    }
    for (long j = POLYLOOP_MAX(0, 4 * (m >> 2)); j < m; j++)
      for (long i = 0; i < n; i++)
        C[i][j] = A[j][i] + B[j][i];
  /* polyloop: end */ }
}
