// passes: interchange(i,j)
void f(int n, int m, float *mean, float A[][64]) {
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++)
      sum += A[j][i];
    mean[i] = sum / n;
  }
}
