// Very short loops: a 3 by 3 convolution.
void convolve_3x3(int h, int w, float out[restrict h][w], const float in[restrict h + 2][w + 2],
                  const float weight[restrict 3][3]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int r = 0; r < 3; r++)
        for (int s = 0; s < 3; s++)
          out[y][x] += weight[r][s] * in[y + r][x + s];
}
