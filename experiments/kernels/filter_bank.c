// An operand that just fits a cache: many filters slid along one signal.
void filter_bank(int n, int filters, int taps, float Y[restrict filters][n],
                 const float x[restrict n + taps], const float W[restrict filters][taps]) {
  for (int f = 0; f < filters; f++)
    for (int i = 0; i < n; i++)
      for (int t = 0; t < taps; t++)
        Y[f][i] += W[f][t] * x[i + t];
}
