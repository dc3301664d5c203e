// An interchange reverses a dependence of distance (1, -999).
unsigned g[4][2000];
void f(void) {
#if FIRST
  for (int i = 1; i < 4; i++)
    for (int j = 0; j < 1000; j++)
#else
  for (int j = 0; j < 1000; j++)
    for (int i = 1; i < 4; i++)
#endif
      g[i][j + 1] = g[i - 1][j + 1000] + 1;
}
