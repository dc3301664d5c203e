// interchange: Interchanged: (k, j, i) becomes (k, i, j): [locality] the cost falls from 2.245e+09 (issue 4.244e+08, overhead 3.253e+06, L1 misses 1.205e+09, L2 misses 5.051e+07, L3 misses 1.587e+06, TLB misses 5.595e+08) to 3.038e+08 (issue 1.603e+08, overhead 4.127e+06, L1 misses 8.959e+07, L2 misses 4.671e+07, L3 misses 1.436e+06, TLB misses 1.639e+06)
// interchange: Dependence: (k, i, j) is kept, not (i, k, j): [locality] the cost would fall from 3.038e+08 (issue 1.603e+08, overhead 4.127e+06, L1 misses 8.959e+07, L2 misses 4.671e+07, L3 misses 1.436e+06, TLB misses 1.639e+06) to 2.112e+08 (issue 1.603e+08, overhead 4.127e+06, L1 misses 2.711e+07, L2 misses 1.689e+07, L3 misses 1.231e+06, TLB misses 1.494e+06), but cannot order the loops as i, k, j: a dependence on A would be reversed
//     8 | A[i][j] -= A[i][k] * A[k][j];
//     5 | A[i][k] /= A[k][k];
//   with n=3, iteration (k=0, j=1, i=1) writes A[1][1], and iteration (k=1, i=2) reads it later
// interchange: Dependence: (k, i) is kept, not (i, k): [locality] the cost would fall from 3.038e+08 (issue 1.603e+08, overhead 4.127e+06, L1 misses 8.959e+07, L2 misses 4.671e+07, L3 misses 1.436e+06, TLB misses 1.639e+06) to 3.006e+08 (issue 1.585e+08, overhead 4.127e+06, L1 misses 8.884e+07, L2 misses 4.62e+07, L3 misses 1.339e+06, TLB misses 1.656e+06), but cannot order the loops as i, k: a dependence on A would be reversed
//     8 | A[i][j] -= A[i][k] * A[k][j];
//     5 | A[i][k] /= A[k][k];
//   with n=3, iteration (k=0, j=1, i=1) writes A[1][1], and iteration (k=1, i=2) reads it later
// Gaussian elimination without pivoting, by columns.
void elimination(int n, double A[restrict n][n]) {
  { /* polyloop: begin */
    for (int k = 0; k < (long)n - 1; k++) {
      for (int i = k + 1; i < n; i++)
        A[i][k] /= A[k][k];
      for (int i = k + 1; i < n; i++)
        for (int j = k + 1; j < n; j++)
          A[i][j] -= A[i][k] * A[k][j];
    }
  /* polyloop: end */ }
}
