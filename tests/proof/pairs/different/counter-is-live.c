// A global counter ends with another value if the outer loop is empty.
int i, j, a[50][50];
void f(int n) {
#if FIRST
  for (i = 0; i < n; i++)
    for (j = 0; j < 50; j++)
#else
  for (j = 0; j < 50; j++)
    for (i = 0; i < n; i++)
#endif
      a[i][j] = 0;
}
