// The cheapest path to each cell of a grid, moving right or down.
void grid_paths(int n, int m, int D[restrict n][m], const int cost[restrict n][m]) {
  for (int j = 1; j < m; j++) {
    D[0][j] = D[0][j - 1] + cost[0][j];
    for (int i = 1; i < n; i++)
      D[i][j] = cost[i][j] + (D[i - 1][j] < D[i][j - 1] ? D[i - 1][j] : D[i][j - 1]);
  }
}
