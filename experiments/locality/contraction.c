// A contraction of two tensors over two indices: six loops, and so 720 orders.
void contraction(int a, int b, int c, int d, int e, int f, double C[restrict a][b][c][d],
                 const double A[restrict a][e][b][f], const double B[restrict d][f][c][e]) {
  for (int i = 0; i < a; i++)
    for (int j = 0; j < b; j++)
      for (int k = 0; k < c; k++)
        for (int l = 0; l < d; l++)
          for (int m = 0; m < e; m++)
            for (int n = 0; n < f; n++)
              C[i][j][k][l] += A[i][m][j][n] * B[l][n][k][m];
}
