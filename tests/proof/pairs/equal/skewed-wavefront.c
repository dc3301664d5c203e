// A recurrence over a global array, run along its diagonals.
#define N 200
double g[N][N];
void f(void) {
#if FIRST
  for (int i = 1; i < N; i++)
    for (int j = 1; j < N; j++) {
#else
  for (int d = 2; d <= 2 * N - 2; d++)
    for (int i = d < N ? 1 : d - N + 1; i < (d < N ? d : N); i++) {
      int j = d - i;
#endif
      g[i][j] = 0.5 * (g[i - 1][j] + g[i][j - 1]);
    }
}
