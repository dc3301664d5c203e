// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 5.383e+07 (issue 5.997e+06, recurrence 2.933e+07, overhead 1.2e+04, L1 misses 7.875e+06, L2 misses 4.375e+05, L3 misses 6.125e+06, TLB misses 4.047e+06) to 8.435e+06 (issue 1.874e+06, overhead 1.199e+04, L1 misses 7.641e+05, L2 misses 3.82e+05, L3 misses 5.348e+06, TLB misses 5.469e+04)
// if-long: Guarded: runs only if j x i has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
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
      POLYLOOP_PAYS((double)(long)m * (double)((long)n - 1) >= 4096.0 && (long)m >= 8)) {
    polyloop_kernel_column_scan(n, m, POLYLOOP_CELLS(S));
  } else {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++)
      S[i][j] += S[i - 1][j];
  }
  /* polyloop: end */ }
}
