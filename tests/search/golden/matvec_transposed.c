// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 6.882e+06 (issue 1.25e+06, recurrence 2.5e+06, overhead 7500, L1 misses 1.183e+06, L2 misses 6.269e+04, L3 misses 8.773e+05, TLB misses 1.002e+06) to 1.306e+06 (issue 4.688e+05, overhead 6750, L1 misses 9.75e+04, L2 misses 4.878e+04, L3 misses 6.824e+05, TLB misses 2095)
// y += transpose(A) x.
void matvec_transposed(int n, int m, double y[restrict m], const double A[restrict n][m],
                       const double x[restrict n]) {
  { /* polyloop: begin */
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        y[j] += A[i][j] * x[i];
  /* polyloop: end */ }
}
