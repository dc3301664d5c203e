// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 8.363e+06 (issue 2.25e+06, overhead 7000, L1 misses 2.756e+06, L2 misses 1.564e+05, L3 misses 2.189e+06, TLB misses 1.004e+06) to 3.011e+06 (issue 6.875e+05, overhead 7500, L1 misses 2.722e+05, L2 misses 1.361e+05, L3 misses 1.905e+06, TLB misses 2234)
// A += u transpose(v) + w transpose(z).
void rank_two_update(int n, int m, double A[restrict n][m], const double u[restrict n],
                     const double v[restrict m], const double w[restrict n],
                     const double z[restrict m]) {
  { /* polyloop: begin */
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        A[i][j] += u[i] * v[j] + w[i] * z[j];
  /* polyloop: end */ }
}
