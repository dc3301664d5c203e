// A 1 by 1 convolution with a bias, channels first.
void pointwise_convolution(int outputs, int inputs, int pixels, float Y[restrict outputs][pixels],
                           const float X[restrict inputs][pixels],
                           const float W[restrict outputs][inputs],
                           const float bias[restrict outputs]) {
  for (int x = 0; x < pixels; x++)
    for (int o = 0; o < outputs; o++) {
      Y[o][x] = bias[o];
      for (int c = 0; c < inputs; c++)
        Y[o][x] += W[o][c] * X[c][x];
    }
}
