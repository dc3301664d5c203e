// unroll-and-jam: PartialUnrolled: unrolled j by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.049e+07 to 1.238e+07
// if-long: Guarded: runs only if k has 512 iterations
// Power-of-two strides: a cyclic permutation of a tensor's axes.
void rotate_axes_pow2(int n, int m, int p, float B[restrict p][n][m],
                      const float A[restrict n][m][p]) {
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
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
#endif
    if (POLYLOOP_IS((int long i n j m k p B A float), "(int long i n j m k p B A float)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(p, int) &&
        POLYLOOP_TYPE(B, float (*__restrict)[n][m]) &&
        POLYLOOP_TYPE(A, const float (*__restrict)[m][p]) &&
        POLYLOOP_PAYS((long)p >= 512)) {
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
    } else {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int k = 0; k < p; k++)
            B[k][i][j] = A[i][j][k];
    }
  /* polyloop: end */ }
}
