// interchange: InterchangeNotProfitable: (i, j) is kept, not (j, i): [locality] the cost would rise from 4.166e+06 (issue 8.387e+05, overhead 1.148e+04, L1 misses 3.869e+05, L2 misses 1.935e+05, L3 misses 2.708e+06, TLB misses 2.733e+04) to 1.203e+07 (issue 2.739e+06, overhead 5988, L1 misses 3.984e+06, L2 misses 2.184e+05, L3 misses 3.058e+06, TLB misses 2.023e+06)
// One Jacobi sweep of the five-point Laplacian.
void jacobi_2d(int n, int m, double B[restrict n][m], const double A[restrict n][m]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      B[i][j] = 0.25 * (A[i - 1][j] + A[i + 1][j] + A[i][j - 1] + A[i][j + 1]);
}
