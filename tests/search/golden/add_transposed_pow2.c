// tile: Tiled: tiled i by 512
// unroll-and-jam: PartialUnrolled: 4 iterations of j at a time
// if-long: Guarded: only from 2500 iterations of j, i
// if-long: Guarded: only from 2 iterations of j
// optimize: Optimized: about 1.4 times as fast, predicted for m=2000, n=2000
// Power-of-two strides: only the majority's rows share cache sets.
void add_transposed_pow2(int n, int m, double C[restrict n][m], const double A[restrict m][n],
                         const double B[restrict m][n]) {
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
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
#endif
    if (POLYLOOP_IS((int long j m i n C A B double), "(int long j m i n C A B double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(C, double (*__restrict)[m]) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[n]) &&
        POLYLOOP_TYPE(B, const double (*__restrict)[n]) &&
        POLYLOOP_PAYS((double)(long)m * (double)(long)n >= 2500.0 && (long)m >= 2)) {
      if (m >= 1) {
        for (long i_tile = 0; i_tile < n; i_tile += 512) {
          for (long j_1 = 0; j_1 < 4 * (m / 4); j_1 += 4) {
            const long i_end = POLYLOOP_MIN(n, i_tile + 512);
            POLYLOOP_INDEPENDENT
            for (long i = i_tile; i < i_end; i++) {
              C[i][j_1] = A[j_1][i] + B[j_1][i];
              C[i][j_1 + 1] = A[j_1 + 1][i] + B[j_1 + 1][i];
              C[i][j_1 + 2] = A[j_1 + 2][i] + B[j_1 + 2][i];
              C[i][j_1 + 3] = A[j_1 + 3][i] + B[j_1 + 3][i];
            }
          }
          for (long j = m - m % 4; j < m; j++) {
            const long i_end = POLYLOOP_MIN(n, i_tile + 512);
            POLYLOOP_INDEPENDENT
            for (long i = i_tile; i < i_end; i++)
              C[i][j] = A[j][i] + B[j][i];
          }
        }
      }
    } else {
      for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
          C[i][j] = A[j][i] + B[j][i];
    }
  /* polyloop: end */ }
}
