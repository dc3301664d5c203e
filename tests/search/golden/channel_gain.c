// optimize: NotProfitable: no schedule that was tried saves 15%, predicted for h=168, w=168, channels=168
// A very short contiguous loop: a gain for each colour channel.
void channel_gain(int h, int w, int channels, float out[restrict h][w][channels],
                  const float in[restrict h][w][channels], const float gain[restrict channels]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int c = 0; c < channels; c++)
        out[y][x][c] = gain[c] * in[y][x][c];
}
