// interchange: Interchanged: (j, k, i) becomes (i, j, k): [locality] the cost falls from 3.261e+07 (issue 5.927e+06, recurrence 8.174e+06, overhead 2.117e+05, L1 misses 8.97e+06, L2 misses 2.999e+05, L3 misses 4.198e+06, TLB misses 4.826e+06) to 7.869e+06 (issue 2.223e+06, overhead 1.905e+05, L1 misses 1.823e+06, L2 misses 2.372e+05, L3 misses 3.321e+06, TLB misses 7.472e+04)
// if-long: Guarded: runs only if j x k x i has 4096 iterations
// if-long: Guarded: runs only if k has 8 iterations
// The mode-1 product of a tensor and a vector.
void tensor_times_vector(int n, int m, int p, double Y[restrict m][p],
                         const double X[restrict n][m][p], const double v[restrict n]) {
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
    if (POLYLOOP_IS((int long j m k p i n Y X v double), "(int long j m k p i n Y X v double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(p, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(Y, double (*__restrict)[p]) &&
        POLYLOOP_TYPE(X, const double (*__restrict)[m][p]) &&
        POLYLOOP_TYPE(v, const double *__restrict) &&
        POLYLOOP_PAYS((double)(long)m * (double)(long)p * (double)(long)n >= 4096.0 && (long)p >= 8)) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int k = 0; k < p; k++)
            Y[j][k] += X[i][j][k] * v[i];
    } else {
      for (int j = 0; j < m; j++)
        for (int k = 0; k < p; k++)
          for (int i = 0; i < n; i++)
            Y[j][k] += X[i][j][k] * v[i];
    }
  /* polyloop: end */ }
}
