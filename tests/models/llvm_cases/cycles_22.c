/* One nest for each reason why LLVM 22's interchange may never settle. */
float A[128][128], B[128][128], V[128], X[64][64][65], Y[64][64][65], Z[64][64][64];

void two_sided(void) {
  for (long i = 1; i < 128; i++)
    for (long j = 1; j < 128; j++)
      A[i][j] = A[i][j - 1] + B[j][i];
}

void fixed_owners(void) {
  for (long i = 0; i < 64; i++)
    for (long j = 0; j < 64; j++)
      A[j][i] = V[i + j];
}

void fixed_groups(void) {
  for (long i = 0; i < 64; i++)
    for (long j = 0; j < 64; j++)
      for (long k = 0; k < 64; k++)
        Z[i][j][k] = X[k][i][j] + X[k][i][j + 1] + Y[j][i][k] + Y[j][i][k + 1];
}
