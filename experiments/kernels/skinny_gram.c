// Skinny matrices: transpose(X) X for many rows and few columns.
void skinny_gram(int n, int d, double G[restrict d][d], const double X[restrict n][d]) {
  for (int a = 0; a < d; a++)
    for (int b = 0; b < d; b++)
      for (int i = 0; i < n; i++)
        G[a][b] += X[i][a] * X[i][b];
}
