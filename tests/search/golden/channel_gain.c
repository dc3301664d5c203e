// interchange: InterchangeNotProfitable: (y, x, c) is kept, not (x, y, c): [locality] the cost would rise from 1.993e+09 (issue 2.344e+08, overhead 6e+06, L1 misses 2.046e+08, L2 misses 1.023e+08, L3 misses 1.432e+09, TLB misses 1.367e+07) to 2.137e+09 (issue 2.344e+08, overhead 6e+06, L1 misses 2.262e+08, L2 misses 1.327e+08, L3 misses 1.511e+09, TLB misses 2.756e+07)
// A very short contiguous loop: a gain for each colour channel.
void channel_gain(int h, int w, int channels, float out[restrict h][w][channels],
                  const float in[restrict h][w][channels], const float gain[restrict channels]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int c = 0; c < channels; c++)
        out[y][x][c] = gain[c] * in[y][x][c];
}
