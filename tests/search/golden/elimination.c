// interchange: Interchanged: ordered the loops as k, i, j
// if-long: Guarded: only from 13824 iterations of k, j, i
// optimize: Optimized: about 8.3 times as fast, predicted for n=2000
// Gaussian elimination without pivoting, by columns.
void elimination(int n, double A[restrict n][n]) {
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
    if (POLYLOOP_IS((int long k n i A j double), "(int long k n i A j double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(A, double (*__restrict)[n]) &&
        POLYLOOP_PAYS((double)((long)n - 1) * (double)((long)n - 1) * (double)((long)n - 1) >= 13824.0)) {
      for (int k = 0; k < (long)n - 1; k++) {
        for (int i = k + 1; i < n; i++)
          A[i][k] /= A[k][k];
        for (int i = k + 1; i < n; i++)
          for (int j = k + 1; j < n; j++)
            A[i][j] -= A[i][k] * A[k][j];
      }
    } else {
      for (int k = 0; k < n; k++) {
        for (int i = k + 1; i < n; i++)
          A[i][k] /= A[k][k];
        for (int j = k + 1; j < n; j++)
          for (int i = k + 1; i < n; i++)
            A[i][j] -= A[i][k] * A[k][j];
      }
    }
  /* polyloop: end */ }
}
