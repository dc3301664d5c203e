// An operand that just fits a cache: one mask applied to every plane.
void weighted_planes(int planes, int h, int w, double V[restrict planes][h][w],
                     const double mask[restrict h][w]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int p = 0; p < planes; p++)
        V[p][y][x] *= mask[y][x];
}
