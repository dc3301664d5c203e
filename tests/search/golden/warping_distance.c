// unroll-and-jam: PartialUnrolled: unrolled i by 8, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 2.67e+07 to 1.161e+07
// if-long: Guarded: runs only if p x i x j has 4096 iterations
// A recurrence's latency: dynamic time warping of many pairs of series.
void warping_distance(int pairs, int n, int m, float D[restrict pairs][n][m],
                      const float cost[restrict pairs][n][m]) {
  { /* polyloop: begin */
#define POLYLOOP_QUOTE(code) #code
#define POLYLOOP_TEXT(code) POLYLOOP_QUOTE(code)
#define POLYLOOP_IS(code, text) (__builtin_strcmp(POLYLOOP_TEXT(code), text) == 0)
#define POLYLOOP_TYPE(x, type) \
      __builtin_types_compatible_p(__typeof__(x) *, __typeof__(type) *)
#ifdef POLYLOOP_ALWAYS
#define POLYLOOP_PAYS(test) 1
#else
#define POLYLOOP_PAYS(test) (test)
#endif
    if (POLYLOOP_IS((int long p pairs i n j m float side D cost), "(int long p pairs i n j m float side D cost)") &&
        POLYLOOP_TYPE(pairs, int) && POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
        POLYLOOP_TYPE(D, float (*__restrict)[n][m]) &&
        POLYLOOP_TYPE(cost, const float (*__restrict)[n][m]) &&
        POLYLOOP_PAYS((double)(long)pairs * (double)((long)n - 1) * (double)((long)m - 1) >= 4096.0)) {
      float side = 0;
      if (n >= 2) {
        for (long p = 0; p < pairs; p++) {
          for (long i_1 = 1; i_1 <= 8 * ((n - 1) / 8); i_1 += 8)
            for (long j = 1; j < m; j++) {
              side = D[p][i_1 - 1][j] < D[p][i_1][j - 1] ? D[p][i_1 - 1][j] : D[p][i_1][j - 1];
              D[p][i_1][j] = cost[p][i_1][j] + (side < D[p][i_1 - 1][j - 1] ? side : D[p][i_1 - 1][j - 1]);
              side = D[p][i_1][j] < D[p][i_1 + 1][j - 1] ? D[p][i_1][j] : D[p][i_1 + 1][j - 1];
              D[p][i_1 + 1][j] = cost[p][i_1 + 1][j] + (side < D[p][i_1][j - 1] ? side : D[p][i_1][j - 1]);
              side = D[p][i_1 + 1][j] < D[p][i_1 + 2][j - 1] ? D[p][i_1 + 1][j] : D[p][i_1 + 2][j - 1];
              D[p][i_1 + 2][j] = cost[p][i_1 + 2][j] + (side < D[p][i_1 + 1][j - 1] ? side : D[p][i_1 + 1][j - 1]);
              side = D[p][i_1 + 2][j] < D[p][i_1 + 3][j - 1] ? D[p][i_1 + 2][j] : D[p][i_1 + 3][j - 1];
              D[p][i_1 + 3][j] = cost[p][i_1 + 3][j] + (side < D[p][i_1 + 2][j - 1] ? side : D[p][i_1 + 2][j - 1]);
              side = D[p][i_1 + 3][j] < D[p][i_1 + 4][j - 1] ? D[p][i_1 + 3][j] : D[p][i_1 + 4][j - 1];
              D[p][i_1 + 4][j] = cost[p][i_1 + 4][j] + (side < D[p][i_1 + 3][j - 1] ? side : D[p][i_1 + 3][j - 1]);
              side = D[p][i_1 + 4][j] < D[p][i_1 + 5][j - 1] ? D[p][i_1 + 4][j] : D[p][i_1 + 5][j - 1];
              D[p][i_1 + 5][j] = cost[p][i_1 + 5][j] + (side < D[p][i_1 + 4][j - 1] ? side : D[p][i_1 + 4][j - 1]);
              side = D[p][i_1 + 5][j] < D[p][i_1 + 6][j - 1] ? D[p][i_1 + 5][j] : D[p][i_1 + 6][j - 1];
              D[p][i_1 + 6][j] = cost[p][i_1 + 6][j] + (side < D[p][i_1 + 5][j - 1] ? side : D[p][i_1 + 5][j - 1]);
              side = D[p][i_1 + 6][j] < D[p][i_1 + 7][j - 1] ? D[p][i_1 + 6][j] : D[p][i_1 + 7][j - 1];
              D[p][i_1 + 7][j] = cost[p][i_1 + 7][j] + (side < D[p][i_1 + 6][j - 1] ? side : D[p][i_1 + 6][j - 1]);
            }
          for (long i = n - (n - 1) % 8; i < n; i++)
            for (long j = 1; j < m; j++) {
              side = D[p][i - 1][j] < D[p][i][j - 1] ? D[p][i - 1][j] : D[p][i][j - 1];
              D[p][i][j] = cost[p][i][j] + (side < D[p][i - 1][j - 1] ? side : D[p][i - 1][j - 1]);
            }
        }
      }
    } else {
      for (int p = 0; p < pairs; p++)
        for (int i = 1; i < n; i++)
          for (int j = 1; j < m; j++) {
            float side = D[p][i - 1][j] < D[p][i][j - 1] ? D[p][i - 1][j] : D[p][i][j - 1];
            D[p][i][j] = cost[p][i][j] + (side < D[p][i - 1][j - 1] ? side : D[p][i - 1][j - 1]);
          }
    }
  /* polyloop: end */ }
}
