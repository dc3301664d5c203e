// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 2.414e+06 (issue 7.515e+05, overhead 6000, L1 misses 1.063e+06, L2 misses 7.881e+04, L3 misses 1.351e+04, TLB misses 5.01e+05) to 4.235e+05 (issue 1.875e+05, overhead 8000, L1 misses 1.365e+05, L2 misses 7.807e+04, L3 misses 1.137e+04, TLB misses 2023)
// The lower triangle of A += x transpose(x).
void symmetric_rank_one(int n, double A[restrict n][n], const double x[restrict n]) {
  { /* polyloop: begin */
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i; j++)
        A[i][j] += x[i] * x[j];
  /* polyloop: end */ }
}
