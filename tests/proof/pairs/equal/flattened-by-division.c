// One loop that finds its row and column by division.
double a[30][40], b[40][30];
void f(void) {
#if FIRST
  for (int i = 0; i < 30; i++)
    for (int j = 0; j < 40; j++) b[j][i] = a[i][j];
#else
  for (int k = 0; k < 30 * 40; k++) b[k % 40][k / 40] = a[k / 40][k % 40];
#endif
}
