// unroll-and-jam: PartialUnrolled: unrolled s by 8, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 1.961e+07 to 7.882e+06
// A recurrence's latency: the pivots of many tridiagonal systems.
void continued_fraction(int n, int m, double D[restrict n][m], const double E[restrict n][m]) {
  { /* polyloop: begin */
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    for (long s_1 = 0; s_1 < 8 * (n >> 3); s_1 += 8)
      for (long i = 1; i < m; i++) {
        D[s_1][i] = 4 + D[s_1][i] - E[s_1][i] / D[s_1][i - 1];
        D[s_1 + 1][i] = 4 + D[s_1 + 1][i] - E[s_1 + 1][i] / D[s_1 + 1][i - 1];
        D[s_1 + 2][i] = 4 + D[s_1 + 2][i] - E[s_1 + 2][i] / D[s_1 + 2][i - 1];
        D[s_1 + 3][i] = 4 + D[s_1 + 3][i] - E[s_1 + 3][i] / D[s_1 + 3][i - 1];
        D[s_1 + 4][i] = 4 + D[s_1 + 4][i] - E[s_1 + 4][i] / D[s_1 + 4][i - 1];
        D[s_1 + 5][i] = 4 + D[s_1 + 5][i] - E[s_1 + 5][i] / D[s_1 + 5][i - 1];
        D[s_1 + 6][i] = 4 + D[s_1 + 6][i] - E[s_1 + 6][i] / D[s_1 + 6][i - 1];
        D[s_1 + 7][i] = 4 + D[s_1 + 7][i] - E[s_1 + 7][i] / D[s_1 + 7][i - 1];
      }
    for (long s = POLYLOOP_MAX(0, 8 * (n >> 3)); s < n; s++)
      for (long i = 1; i < m; i++)
        D[s][i] = 4 + D[s][i] - E[s][i] / D[s][i - 1];
  /* polyloop: end */ }
}
