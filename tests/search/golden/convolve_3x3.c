// interchange: InterchangeNotProfitable: (y, x, r, s) is kept, not (y, r, x, s): [locality] the cost would rise from 2.339e+06 (issue 9.375e+05, overhead 1.275e+04, L1 misses 1.631e+05, L2 misses 8.158e+04, L3 misses 1.142e+06, TLB misses 1996) to 2.528e+06 (issue 1.172e+06, overhead 2.475e+04, L1 misses 1.564e+05, L2 misses 7.822e+04, L3 misses 1.095e+06, TLB misses 1996)
// Very short loops: a 3 by 3 convolution.
void convolve_3x3(int h, int w, float out[restrict h][w], const float in[restrict h + 2][w + 2],
                  const float weight[restrict 3][3]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int r = 0; r < 3; r++)
        for (int s = 0; s < 3; s++)
          out[y][x] += weight[r][s] * in[y + r][x + s];
}
