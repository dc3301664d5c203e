// interchange: Interchanged: (j, k, i) becomes (j, i, k): [locality] the cost falls from 7.601e+09 (issue 1.25e+09, recurrence 2.5e+09, overhead 7.5e+06, L1 misses 1.884e+09, L2 misses 6.263e+07, L3 misses 8.768e+08, TLB misses 1.02e+09) to 1.388e+09 (issue 4.688e+08, overhead 6.75e+06, L1 misses 1.075e+08, L2 misses 6.362e+07, L3 misses 7.211e+08, TLB misses 2.059e+07)
// The mode-1 product of a tensor and a vector.
void tensor_times_vector(int n, int m, int p, double Y[restrict m][p],
                         const double X[restrict n][m][p], const double v[restrict n]) {
  { /* polyloop: begin */
    for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++)
        for (int k = 0; k < p; k++)
          Y[j][k] += X[i][j][k] * v[i];
  /* polyloop: end */ }
}
