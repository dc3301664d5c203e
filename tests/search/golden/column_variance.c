// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 6.815e+06 (issue 1.255e+06, recurrence 2.5e+06, overhead 8006, L1 misses 1.111e+06, L2 misses 6.269e+04, L3 misses 8.773e+05, TLB misses 1.001e+06) to 1.386e+06 (issue 6.266e+05, overhead 6012, L1 misses 8.835e+04, L2 misses 4.42e+04, L3 misses 6.184e+05, TLB misses 2095)
// distribute: Distributed: the statements around loop i get loops of their own
// The variance of each column about a given mean.
void column_variance(int n, int m, double variance[restrict m], const double X[restrict n][m],
                     const double mean[restrict m]) {
  { /* polyloop: begin */
    for (int j = 0; j < m; j++)
      variance[j] = 0;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        variance[j] += (X[i][j] - mean[j]) * (X[i][j] - mean[j]);
    for (int j = 0; j < m; j++)
      variance[j] /= n;
  /* polyloop: end */ }
}
