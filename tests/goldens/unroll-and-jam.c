// passes: unroll-and-jam(i,2),widen,scalarize
void f(int n, double A[restrict n][n], double *restrict x, double *restrict y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[j] += A[i][j] * x[i];
}
