// matmul-tiled.c with a fault: a last tile that is one column wide is left out.
#define MIN(a, b) ((a) < (b) ? (a) : (b))

void matmul(int n, double C[restrict n][n], double A[restrict n][n], double B[restrict n][n]) {
  for (int ii = 0; ii < n; ii += 64)
    for (int kk = 0; kk < n; kk += 64)
      for (int jj = 0; jj < n - 1; jj += 64)
        for (int i = ii; i < MIN(ii + 64, n); i++)
          for (int k = kk; k < MIN(kk + 64, n); k++)
            for (int j = jj; j < MIN(jj + 64, n); j++)
              C[i][j] += A[i][k] * B[k][j];
}
