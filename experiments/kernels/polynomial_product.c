// Products of many power series, cut off after n terms.
void polynomial_product(int n, int series, double C[restrict n][series],
                        const double A[restrict n][series], const double B[restrict n][series]) {
  for (int s = 0; s < series; s++)
    for (int d = 0; d < n; d++)
      for (int k = 0; k <= d; k++)
        C[d][s] += A[k][s] * B[d - k][s];
}
