// unroll-and-jam: PartialUnrolled: unrolled i by 8, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 2.303e+07 to 1.413e+07
// if-long: Guarded: runs only if i x j has 4096 iterations
// A recurrence's latency: a first-order recursive filter along each row.
void row_filter(int n, int m, double Y[restrict n][m], const double X[restrict n][m]) {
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
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    if (POLYLOOP_IS((int long i n j m Y X double), "(int long i n j m Y X double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
        POLYLOOP_TYPE(Y, double (*__restrict)[m]) &&
        POLYLOOP_TYPE(X, const double (*__restrict)[m]) &&
        POLYLOOP_PAYS((double)(long)n * (double)((long)m - 1) >= 4096.0)) {
      for (long i_1 = 0; i_1 < 8 * (n >> 3); i_1 += 8)
        for (long j = 1; j < m; j++) {
          Y[i_1][j] = 0.75 * Y[i_1][j - 1] + X[i_1][j];
          Y[i_1 + 1][j] = 0.75 * Y[i_1 + 1][j - 1] + X[i_1 + 1][j];
          Y[i_1 + 2][j] = 0.75 * Y[i_1 + 2][j - 1] + X[i_1 + 2][j];
          Y[i_1 + 3][j] = 0.75 * Y[i_1 + 3][j - 1] + X[i_1 + 3][j];
          Y[i_1 + 4][j] = 0.75 * Y[i_1 + 4][j - 1] + X[i_1 + 4][j];
          Y[i_1 + 5][j] = 0.75 * Y[i_1 + 5][j - 1] + X[i_1 + 5][j];
          Y[i_1 + 6][j] = 0.75 * Y[i_1 + 6][j - 1] + X[i_1 + 6][j];
          Y[i_1 + 7][j] = 0.75 * Y[i_1 + 7][j - 1] + X[i_1 + 7][j];
        }
      for (long i = POLYLOOP_MAX(0, 8 * (n >> 3)); i < n; i++)
        for (long j = 1; j < m; j++)
          Y[i][j] = 0.75 * Y[i][j - 1] + X[i][j];
    } else {
      for (int i = 0; i < n; i++)
        for (int j = 1; j < m; j++)
          Y[i][j] = 0.75 * Y[i][j - 1] + X[i][j];
    }
  /* polyloop: end */ }
}
