// Very short loops: one small matrix applied to many points.
void transform_points(int n, int d, double Q[restrict n][d], const double P[restrict n][d],
                      const double M[restrict d][d]) {
  for (int i = 0; i < n; i++)
    for (int r = 0; r < d; r++)
      for (int c = 0; c < d; c++)
        Q[i][r] += M[r][c] * P[i][c];
}
