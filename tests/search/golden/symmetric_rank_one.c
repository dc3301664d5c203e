// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 1.52e+07 (issue 3.003e+06, overhead 1.2e+04, L1 misses 5.416e+06, L2 misses 3.151e+05, L3 misses 4.411e+06, TLB misses 2.039e+06) to 5.911e+06 (issue 7.5e+05, overhead 1.6e+04, L1 misses 6.053e+05, L2 misses 3.224e+05, L3 misses 4.176e+06, TLB misses 4.115e+04)
// if-long: Guarded: runs only if j x i has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// The lower triangle of A += x transpose(x).
void symmetric_rank_one(int n, double A[restrict n][n], const double x[restrict n]) {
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
    if (POLYLOOP_IS((int long j n i A x double), "(int long j n i A x double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(A, double (*__restrict)[n]) &&
        POLYLOOP_TYPE(x, const double *__restrict) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)n >= 4096.0 && (long)n >= 8)) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
          A[i][j] += x[i] * x[j];
    } else {
      for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++)
          A[i][j] += x[i] * x[j];
    }
  /* polyloop: end */ }
}
