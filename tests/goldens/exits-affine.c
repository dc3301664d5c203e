// passes: unify-exits,interchange(i,j)
int A[64][64];
int f(int last) {
  int i, j;
  for (i = 0; i < 64; i++)
    for (j = 0; j < 64; j++) {
      if (i == last && j == 3)
        return -1;
      A[j][i] = i;
    }
  return i + j;
}
