// interchange: Interchanged: (i, j, k, l) becomes (i, k, j, l): [locality] the cost falls from 3.974e+07 (issue 3.688e+06, overhead 1.185e+06, L1 misses 5.188e+06, L2 misses 3.667e+06, L3 misses 2.575e+07, TLB misses 2.615e+05) to 2.874e+07 (issue 3.688e+06, overhead 1.185e+06, L1 misses 2.806e+06, L2 misses 1.403e+06, L3 misses 1.952e+07, TLB misses 1.349e+05)
// if-long: Guarded: runs only if i x j x k x l has 65536 iterations
// The Kronecker product, with its four indices apart.
void kronecker(int n, int m, int p, int q, double K[restrict n][p][m][q],
               const double A[restrict n][m], const double B[restrict p][q]) {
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
    if (POLYLOOP_IS((int long i n j m k p l q K A B double), "(int long i n j m k p l q K A B double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(p, int) &&
        POLYLOOP_TYPE(q, int) && POLYLOOP_TYPE(K, double (*__restrict)[p][m][q]) &&
        POLYLOOP_TYPE(A, const double (*__restrict)[m]) &&
        POLYLOOP_TYPE(B, const double (*__restrict)[q]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)m * (double)(long)p * (double)(long)q >= 65536.0)) {
      for (int i = 0; i < n; i++)
        for (int k = 0; k < p; k++)
          for (int j = 0; j < m; j++)
            for (int l = 0; l < q; l++)
              K[i][k][j][l] = A[i][j] * B[k][l];
    } else {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int k = 0; k < p; k++)
            for (int l = 0; l < q; l++)
              K[i][k][j][l] = A[i][j] * B[k][l];
    }
  /* polyloop: end */ }
}
