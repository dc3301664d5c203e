// The mode-1 product of a tensor and a vector.
void tensor_times_vector(int n, int m, int p, double Y[restrict m][p],
                         const double X[restrict n][m][p], const double v[restrict n]) {
  for (int j = 0; j < m; j++)
    for (int k = 0; k < p; k++)
      for (int i = 0; i < n; i++)
        Y[j][k] += X[i][j][k] * v[i];
}
