// A blur in two stages keeps only three rows of the first.
float in[64][66], out[62][64];
void f(void) {
#if FIRST
  float t[64][64];
  for (int y = 0; y < 64; y++)
    for (int x = 0; x < 64; x++) t[y][x] = in[y][x] + in[y][x + 1] + in[y][x + 2];
  for (int y = 0; y < 62; y++)
    for (int x = 0; x < 64; x++) out[y][x] = t[y][x] + t[y + 1][x] + t[y + 2][x];
#else
  float t[3][64];
  for (int y = 0; y < 64; y++) {
    for (int x = 0; x < 64; x++) t[y % 3][x] = in[y][x] + in[y][x + 1] + in[y][x + 2];
    if (y < 2) continue;
    for (int x = 0; x < 64; x++) out[y - 2][x] = t[(y - 2) % 3][x] + t[(y - 1) % 3][x] + t[y % 3][x];
  }
#endif
}
