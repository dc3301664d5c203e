// The squared length of an image's Sobel gradient.
void sobel(int h, int w, float G[restrict h][w], const float P[restrict h][w]) {
  for (int x = 1; x < w - 1; x++)
    for (int y = 1; y < h - 1; y++) {
      float dx = P[y - 1][x + 1] - P[y - 1][x - 1] + 2 * (P[y][x + 1] - P[y][x - 1]) +
                 P[y + 1][x + 1] - P[y + 1][x - 1];
      float dy = P[y + 1][x - 1] - P[y - 1][x - 1] + 2 * (P[y + 1][x] - P[y - 1][x]) +
                 P[y + 1][x + 1] - P[y - 1][x + 1];
      G[y][x] = dx * dx + dy * dy;
    }
}
