// Y = max(0, X W + bias), summed in a scalar.
void dense_layer(int n, int m, int p, float Y[restrict n][m], const float X[restrict n][p],
                 const float W[restrict p][m], const float bias[restrict m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = bias[j];
      for (int k = 0; k < p; k++)
        sum += X[i][k] * W[k][j];
      Y[i][j] = sum > 0 ? sum : 0;
    }
}
