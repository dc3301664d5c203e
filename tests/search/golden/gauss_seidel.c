// unroll-and-jam: PartialUnrolled: 8 iterations of i at a time
// if-long: Guarded: only from 2304 iterations of i, j
// optimize: Optimized: about 2.8 times as fast, predicted for n=2000, m=2000
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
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
#define POLYLOOP_CELLS(pointer) ((void *)(__UINTPTR_TYPE__)(pointer))
/* polyloop: end */

/* polyloop: begin */
POLYLOOP_KERNEL void polyloop_kernel_gauss_seidel(int n, int m, double (*__restrict U)[m]) {
  for (long i_1 = 1; i_1 <= 8 * (((long)n - 2) >> 3); i_1 += 8)
    for (long j = 1; j < (long)m - 1; j++) {
      double U_1 = U[i_1 + 1][j];
      double U_5 = U[i_1 + 2][j];
      double U_8 = U[i_1 + 3][j];
      double U_11 = U[i_1 + 4][j];
      double U_14 = U[i_1 + 5][j];
      double U_17 = U[i_1 + 6][j];
      U[i_1][j] = 0.25 * (U[i_1 - 1][j] + U_1 + U[i_1][j + 1] + U[i_1][j - 1]);
      U_1 = 0.25 * (U[i_1][j] + U_5 + U[i_1 + 1][j + 1] + U[i_1 + 1][j - 1]);
      U_5 = 0.25 * (U_1 + U_8 + U[i_1 + 2][j + 1] + U[i_1 + 2][j - 1]);
      U_8 = 0.25 * (U_5 + U_11 + U[i_1 + 3][j + 1] + U[i_1 + 3][j - 1]);
      U_11 = 0.25 * (U_8 + U_14 + U[i_1 + 4][j + 1] + U[i_1 + 4][j - 1]);
      U_14 = 0.25 * (U_11 + U_17 + U[i_1 + 5][j + 1] + U[i_1 + 5][j - 1]);
      U_17 = 0.25 * (U_14 + U[i_1 + 7][j] + U[i_1 + 6][j + 1] + U[i_1 + 6][j - 1]);
      U[i_1 + 7][j] = 0.25 * (U_17 + U[i_1 + 8][j] + U[i_1 + 7][j + 1] + U[i_1 + 7][j - 1]);
      U[i_1 + 1][j] = U_1;
      U[i_1 + 2][j] = U_5;
      U[i_1 + 3][j] = U_8;
      U[i_1 + 4][j] = U_11;
      U[i_1 + 5][j] = U_14;
      U[i_1 + 6][j] = U_17;
    }
  for (long i = POLYLOOP_MAX(1, 8 * (((long)n - 2) >> 3) + 1); i < (long)n - 1; i++)
    for (long j = 1; j < (long)m - 1; j++)
      U[i][j] = 0.25 * (U[i - 1][j] + U[i + 1][j] + U[i][j + 1] + U[i][j - 1]);
}
/* polyloop: end */

// A recurrence's latency: one Gauss-Seidel sweep, carried along both axes.
void gauss_seidel(int n, int m, double U[restrict n][m]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long i n j m U double), "(int long i n j m U double)") &&
      POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
      POLYLOOP_TYPE(U, double (*__restrict)[m]) &&
      POLYLOOP_PAYS((double)((long)n - 2) * (double)((long)m - 2) >= 2304.0)) {
    polyloop_kernel_gauss_seidel(n, m, POLYLOOP_CELLS(U));
  } else {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      U[i][j] = 0.25 * (U[i - 1][j] + U[i + 1][j] + U[i][j + 1] + U[i][j - 1]);
  }
  /* polyloop: end */ }
}
