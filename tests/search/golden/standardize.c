// interchange: InterchangeNotProfitable: (i, j) is kept, not (j, i): [locality] the cost would rise from 2.022e+06 (issue 3.125e+05, overhead 6000, L1 misses 2.002e+05, L2 misses 1.001e+05, L3 misses 1.401e+06, TLB misses 2028) to 8.884e+06 (issue 1.5e+06, overhead 7000, L1 misses 3.719e+06, L2 misses 1.094e+05, L3 misses 1.532e+06, TLB misses 2.017e+06)
// Centre and scale each column.
void standardize(int n, int m, float Z[restrict n][m], const float X[restrict n][m],
                 const float mean[restrict m], const float scale[restrict m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      Z[i][j] = (X[i][j] - mean[j]) * scale[j];
}
