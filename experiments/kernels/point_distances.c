// Skinny matrices: squared distances between points in few dimensions.
void point_distances(int n, int m, int d, float D[restrict n][m], const float P[restrict n][d],
                     const float Q[restrict m][d]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < d; k++)
        D[i][j] += (P[i][k] - Q[j][k]) * (P[i][k] - Q[j][k]);
}
