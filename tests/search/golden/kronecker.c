// interchange: Interchanged: (i, j, k, l) becomes (k, i, j, l): [locality] the cost falls from 3.134e+12 (issue 3.75e+11, overhead 6.75e+09, L1 misses 4.093e+11, L2 misses 2.145e+11, L3 misses 2.094e+12, TLB misses 3.424e+10) to 2.862e+12 (issue 3.75e+11, overhead 6.75e+09, L1 misses 2.902e+11, L2 misses 1.451e+11, L3 misses 2.031e+12, TLB misses 1.37e+10)
// The Kronecker product, with its four indices apart.
void kronecker(int n, int m, int p, int q, double K[restrict n][p][m][q],
               const double A[restrict n][m], const double B[restrict p][q]) {
  { /* polyloop: begin */
    for (int k = 0; k < p; k++)
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int l = 0; l < q; l++)
            K[i][k][j][l] = A[i][j] * B[k][l];
  /* polyloop: end */ }
}
