// passes: shift(j,1),fuse(i,j)
void f(int n, float *restrict x, float *restrict y) {
  for (int i = 0; i < n; i++)
    x[i] *= 2;
  for (int j = 0; j < n - 1; j++)
    y[j] = x[j] + x[j + 1];
}
