// unroll-and-jam: PartialUnrolled: 4 iterations of s at a time
// if-long: Guarded: only from 132 iterations of s, i
// optimize: Optimized: about 2.5 times as fast, predicted for n=2000, m=2000
// A recurrence's latency: the pivots of many tridiagonal systems.
void continued_fraction(int n, int m, double D[restrict n][m], const double E[restrict n][m]) {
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
    if (POLYLOOP_IS((int long s n i m D E double), "(int long s n i m D E double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) &&
        POLYLOOP_TYPE(D, double (*__restrict)[m]) &&
        POLYLOOP_TYPE(E, const double (*__restrict)[m]) &&
        POLYLOOP_PAYS((double)(long)n * (double)((long)m - 1) >= 132.0)) {
      for (long s_1 = 0; s_1 < 4 * (n >> 2); s_1 += 4)
        for (long i = 1; i < m; i++) {
          D[s_1][i] = 4 + D[s_1][i] - E[s_1][i] / D[s_1][i - 1];
          D[s_1 + 1][i] = 4 + D[s_1 + 1][i] - E[s_1 + 1][i] / D[s_1 + 1][i - 1];
          D[s_1 + 2][i] = 4 + D[s_1 + 2][i] - E[s_1 + 2][i] / D[s_1 + 2][i - 1];
          D[s_1 + 3][i] = 4 + D[s_1 + 3][i] - E[s_1 + 3][i] / D[s_1 + 3][i - 1];
        }
      for (long s = POLYLOOP_MAX(0, 4 * (n >> 2)); s < n; s++)
        for (long i = 1; i < m; i++)
          D[s][i] = 4 + D[s][i] - E[s][i] / D[s][i - 1];
    } else {
      for (int s = 0; s < n; s++)
        for (int i = 1; i < m; i++)
          D[s][i] = 4 + D[s][i] - E[s][i] / D[s][i - 1];
    }
  /* polyloop: end */ }
}
