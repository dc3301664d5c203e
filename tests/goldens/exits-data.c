// passes: unify-exits
int f(int n, const int A[restrict n][n], int wanted) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (A[i][j] < 0)
        goto bad;
      if (A[i][j] == wanted)
        return i * n + j;
    }
  return -1;
bad:
  return -2;
}
