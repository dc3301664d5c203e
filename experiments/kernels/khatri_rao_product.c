// A matricized tensor times a Khatri-Rao product.
void khatri_rao_product(int n, int m, int p, int rank, double M[restrict n][rank],
                        const double X[restrict n][m][p], const double B[restrict m][rank],
                        const double C[restrict p][rank]) {
  for (int i = 0; i < n; i++)
    for (int r = 0; r < rank; r++) {
      M[i][r] = 0;
      for (int j = 0; j < m; j++)
        for (int k = 0; k < p; k++)
          M[i][r] += X[i][j][k] * B[j][r] * C[k][r];
    }
}
