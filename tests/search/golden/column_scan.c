// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 1.318e+07 (issue 1.498e+06, recurrence 7.173e+06, overhead 6000, L1 misses 1.859e+06, L2 misses 1.094e+05, L3 misses 1.531e+06, TLB misses 1e+06) to 2.099e+06 (issue 4.683e+05, overhead 5994, L1 misses 1.909e+05, L2 misses 9.544e+04, L3 misses 1.336e+06, TLB misses 1954)
// Prefix sums down each column.
void column_scan(int n, int m, double S[restrict n][m]) {
  { /* polyloop: begin */
    for (int i = 1; i < n; i++)
      for (int j = 0; j < m; j++)
        S[i][j] += S[i - 1][j];
  /* polyloop: end */ }
}
