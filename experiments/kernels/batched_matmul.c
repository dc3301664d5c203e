// C[b] += A[b] B[b] for each b.
void batched_matmul(int s, int n, int m, int p, float C[restrict s][n][m],
                    const float A[restrict s][n][p], const float B[restrict s][p][m]) {
  for (int b = 0; b < s; b++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < p; k++)
          C[b][i][j] += A[b][i][k] * B[b][k][j];
}
