// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 2.874e+07 (issue 5e+06, recurrence 1.048e+07, overhead 1.5e+04, L1 misses 5.011e+06, L2 misses 2.503e+05, L3 misses 3.504e+06, TLB misses 4.482e+06) to 5.273e+06 (issue 1.875e+06, overhead 1.35e+04, L1 misses 4.052e+05, L2 misses 1.95e+05, L3 misses 2.73e+06, TLB misses 5.475e+04)
// if-long: Guarded: runs only if j x i has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// y += transpose(A) x.
void matvec_transposed(int n, int m, double y[restrict m], const double A[restrict n][m],
                       const double x[restrict n]) {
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
    if (POLYLOOP_IS((int long j m i n y A x double), "(int long j m i n y A x double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(y, double *__restrict) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[m]) &&
        POLYLOOP_TYPE(x, const double *__restrict) &&
        POLYLOOP_PAYS((double)(long)m * (double)(long)n >= 4096.0 && (long)m >= 8)) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          y[j] += A[i][j] * x[i];
    } else {
      for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
          y[j] += A[i][j] * x[i];
    }
  /* polyloop: end */ }
}
