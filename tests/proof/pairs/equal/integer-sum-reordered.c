// A wrapping sum and a maximum, taken column by column instead of row by row.
unsigned a[70][90], top;
unsigned f(void) {
  unsigned s = 0;
#if FIRST
  for (int i = 0; i < 70; i++)
    for (int j = 0; j < 90; j++) {
#else
  for (int j = 0; j < 90; j++)
    for (int i = 0; i < 70; i++) {
#endif
      s += a[i][j];
      if (a[i][j] > top) top = a[i][j];
    }
  return s;
}
