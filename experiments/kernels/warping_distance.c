// A recurrence's latency: dynamic time warping of many pairs of series.
void warping_distance(int pairs, int n, int m, float D[restrict pairs][n][m],
                      const float cost[restrict pairs][n][m]) {
  for (int p = 0; p < pairs; p++)
    for (int i = 1; i < n; i++)
      for (int j = 1; j < m; j++) {
        float side = D[p][i - 1][j] < D[p][i][j - 1] ? D[p][i - 1][j] : D[p][i][j - 1];
        D[p][i][j] = cost[p][i][j] + (side < D[p][i - 1][j - 1] ? side : D[p][i - 1][j - 1]);
      }
}
