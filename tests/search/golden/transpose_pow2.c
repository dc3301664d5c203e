// tile: Tiled: tiled i by 512
// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 2.575e+07 to 1.294e+07
// if-long: Guarded: runs only if i has 512 iterations
// Power-of-two strides: a transposition whose source rows share cache sets.
void transpose_pow2(int n, int m, double B[restrict m][n], const double A[restrict n][m]) {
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
    if (POLYLOOP_IS((int long j m i n B A double), "(int long j m i n B A double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(B, double (*__restrict)[n]) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[m]) && POLYLOOP_PAYS((long)n >= 512)) {
      if (m >= 1) {
        for (long i_tile = 0; i_tile < n; i_tile += 512) {
          for (long j_1 = 0; j_1 < 4 * (m / 4); j_1 += 4) {
            const long i_end = POLYLOOP_MIN(n, i_tile + 512);
            POLYLOOP_INDEPENDENT
            for (long i = i_tile; i < i_end; i++) {
              B[j_1][i] = A[i][j_1];
              B[j_1 + 1][i] = A[i][j_1 + 1];
              B[j_1 + 2][i] = A[i][j_1 + 2];
              B[j_1 + 3][i] = A[i][j_1 + 3];
            }
          }
          for (long j = m - m % 4; j < m; j++) {
            const long i_end = POLYLOOP_MIN(n, i_tile + 512);
            POLYLOOP_INDEPENDENT
            for (long i = i_tile; i < i_end; i++)
              B[j][i] = A[i][j];
          }
        }
      }
    } else {
      for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
          B[j][i] = A[i][j];
    }
  /* polyloop: end */ }
}
