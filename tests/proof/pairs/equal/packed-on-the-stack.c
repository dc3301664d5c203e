// A column is copied to a local array before it is used.
#define N 96
float a[N][N], b[N][N], c[N][N];
void f(void) {
#if FIRST
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
#else
  float column[N];
  for (int j = 0; j < N; j++) {
    for (int k = 0; k < N; k++) column[k] = b[k][j];
    for (int i = 0; i < N; i++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * column[k];
  }
#endif
}
