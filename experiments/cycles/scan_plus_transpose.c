// A scan along each row that adds a transposed operand. Both orders have the same cache cost.
int A[100][100], B[100][100];

void scan_plus_transpose(void) {
  for (int i = 1; i < 100; i++)
    for (int j = 1; j < 100; j++)
      A[i][j] = A[i][j - 1] + B[j][i];
}
