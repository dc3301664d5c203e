// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 3.446e+07 (issue 9e+06, overhead 1.4e+04, L1 misses 1.115e+07, L2 misses 6.253e+05, L3 misses 8.754e+06, TLB misses 4.912e+06) to 1.311e+07 (issue 2.75e+06, overhead 1.5e+04, L1 misses 1.897e+06, L2 misses 5.597e+05, L3 misses 7.834e+06, TLB misses 5.48e+04)
// if-long: Guarded: runs only if j x i has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// A += u transpose(v) + w transpose(z).
void rank_two_update(int n, int m, double A[restrict n][m], const double u[restrict n],
                     const double v[restrict m], const double w[restrict n],
                     const double z[restrict m]) {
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
    if (POLYLOOP_IS((int long j m i n A u v w z double), "(int long j m i n A u v w z double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(A, double (*__restrict)[m]) &&
        POLYLOOP_TYPE(u, const double *__restrict) &&
        POLYLOOP_TYPE(v, const double *__restrict) &&
        POLYLOOP_TYPE(w, const double *__restrict) &&
        POLYLOOP_TYPE(z, const double *__restrict) &&
        POLYLOOP_PAYS((double)(long)m * (double)(long)n >= 4096.0 && (long)m >= 8)) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          A[i][j] += u[i] * v[j] + w[i] * z[j];
    } else {
      for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
          A[i][j] += u[i] * v[j] + w[i] * z[j];
    }
  /* polyloop: end */ }
}
