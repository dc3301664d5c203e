// passes: interchange(i,j)
void f(int n, double A[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      A[j][i] *= 2; // the lower triangle
}
