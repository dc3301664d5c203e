// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 6.81e+06 (issue 1.25e+06, recurrence 2.5e+06, overhead 9000, L1 misses 1.11e+06, L2 misses 6.278e+04, L3 misses 8.786e+05, TLB misses 1e+06) to 1.448e+06 (issue 7.5e+05, overhead 6000, L1 misses 8.118e+04, L2 misses 4.062e+04, L3 misses 5.682e+05, TLB misses 2095)
// The sum and the sum of squares of each column.
void column_sums(int n, int m, double sum[restrict m], double squares[restrict m],
                 const double X[restrict n][m]) {
  { /* polyloop: begin */
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        sum[j] += X[i][j];
        squares[j] += X[i][j] * X[i][j];
      }
  /* polyloop: end */ }
}
