// unroll-and-jam: PartialUnrolled: 8 iterations of i at a time
// if-long: Guarded: only from 625 iterations of i, j
// optimize: Optimized: about 3.2 times as fast, predicted for n=2000, m=2000
// The squared length of each row.
void row_norms(int n, int m, double norm[restrict n], const double X[restrict n][m]) {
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
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    if (POLYLOOP_IS((int long i n norm j m X double), "(int long i n norm j m X double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(norm, double *__restrict) &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(X, const double (*__restrict)[m]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)m >= 625.0)) {
      for (long i_1 = 0; i_1 < 8 * (n >> 3); i_1 += 8) {
        norm[i_1] = 0;
        norm[i_1 + 1] = 0;
        norm[i_1 + 2] = 0;
        norm[i_1 + 3] = 0;
        norm[i_1 + 4] = 0;
        norm[i_1 + 5] = 0;
        norm[i_1 + 6] = 0;
        norm[i_1 + 7] = 0;
        if (0 < m) {
          double norm_0 = norm[i_1];
          double norm_2 = norm[i_1 + 1];
          double norm_4 = norm[i_1 + 2];
          double norm_6 = norm[i_1 + 3];
          double norm_8 = norm[i_1 + 4];
          double norm_10 = norm[i_1 + 5];
          double norm_12 = norm[i_1 + 6];
          double norm_14 = norm[i_1 + 7];
          for (long j = 0; j < m; j++) {
            norm_0 += POLYLOOP_ALONE(X[i_1][j]) * POLYLOOP_ALONE(X[i_1][j]);
            norm_2 += POLYLOOP_ALONE(X[i_1 + 1][j]) * POLYLOOP_ALONE(X[i_1 + 1][j]);
            norm_4 += POLYLOOP_ALONE(X[i_1 + 2][j]) * POLYLOOP_ALONE(X[i_1 + 2][j]);
            norm_6 += POLYLOOP_ALONE(X[i_1 + 3][j]) * POLYLOOP_ALONE(X[i_1 + 3][j]);
            norm_8 += POLYLOOP_ALONE(X[i_1 + 4][j]) * POLYLOOP_ALONE(X[i_1 + 4][j]);
            norm_10 += POLYLOOP_ALONE(X[i_1 + 5][j]) * POLYLOOP_ALONE(X[i_1 + 5][j]);
            norm_12 += POLYLOOP_ALONE(X[i_1 + 6][j]) * POLYLOOP_ALONE(X[i_1 + 6][j]);
            norm_14 += POLYLOOP_ALONE(X[i_1 + 7][j]) * POLYLOOP_ALONE(X[i_1 + 7][j]);
          }
          norm[i_1] = norm_0;
          norm[i_1 + 1] = norm_2;
          norm[i_1 + 2] = norm_4;
          norm[i_1 + 3] = norm_6;
          norm[i_1 + 4] = norm_8;
          norm[i_1 + 5] = norm_10;
          norm[i_1 + 6] = norm_12;
          norm[i_1 + 7] = norm_14;
        }
      }
      for (long i = POLYLOOP_MAX(0, 8 * (n >> 3)); i < n; i++) {
        norm[i] = 0;
        for (long j = 0; j < m; j++)
          norm[i] += X[i][j] * X[i][j];
      }
    } else {
      for (int i = 0; i < n; i++) {
        norm[i] = 0;
        for (int j = 0; j < m; j++)
          norm[i] += X[i][j] * X[i][j];
      }
    }
  /* polyloop: end */ }
}
