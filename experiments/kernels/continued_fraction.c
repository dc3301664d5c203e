// A recurrence's latency: the pivots of many tridiagonal systems.
void continued_fraction(int n, int m, double D[restrict n][m], const double E[restrict n][m]) {
  for (int s = 0; s < n; s++)
    for (int i = 1; i < m; i++)
      D[s][i] = 4 + D[s][i] - E[s][i] / D[s][i - 1];
}
