// interchange: Interchanged: ordered the loops as i, j
// if-long: Guarded: only from 600 iterations of j, i
// if-long: Guarded: only from 2 iterations of j
// optimize: Optimized: about 6.4 times as fast, predicted for m=2000, n=2000
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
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
POLYLOOP_KERNEL void polyloop_kernel_column_scan(int n, int m, double (*__restrict S)[m]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++)
      S[i][j] += S[i - 1][j];
}
/* polyloop: end */

// Prefix sums down each column.
void column_scan(int n, int m, double S[restrict n][m]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long j m i n S double), "(int long j m i n S double)") &&
      POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
      POLYLOOP_TYPE(S, double (*__restrict)[m]) &&
      POLYLOOP_PAYS((double)(long)m * (double)((long)n - 1) >= 600.0 && (long)m >= 2)) {
    polyloop_kernel_column_scan(n, m, POLYLOOP_CELLS(S));
  } else {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++)
      S[i][j] += S[i - 1][j];
  }
  /* polyloop: end */ }
}
