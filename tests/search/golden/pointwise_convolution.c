// distribute: Distributed: the statements around loop c get loops of their own
// interchange: Interchanged: ordered the loops as o, c, x
// unroll-and-jam: PartialUnrolled: unrolled o by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled c by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 5.914e+09 to 9.144e+07
// A 1 by 1 convolution with a bias, channels first.
void pointwise_convolution(int outputs, int inputs, int pixels, float Y[restrict outputs][pixels],
                           const float X[restrict inputs][pixels],
                           const float W[restrict outputs][inputs],
                           const float bias[restrict outputs]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    for (long x = 0; x < pixels; x++)
      for (long o = 0; o < outputs; o++)
        Y[o][x] = bias[o];
    if (inputs >= 1) {
      for (long o_1 = 0; o_1 < 4 * (outputs >> 2); o_1 += 4) {
        for (long c_1 = 0; c_1 < 4 * (inputs / 4); c_1 += 4) {
          if (0 < pixels) {
            const float W_1 = W[o_1][c_1];
            const float W_3 = W[o_1][c_1 + 1];
            const float W_5 = W[o_1][c_1 + 2];
            const float W_7 = W[o_1][c_1 + 3];
            const float W_10 = W[o_1 + 1][c_1];
            const float W_11 = W[o_1 + 1][c_1 + 1];
            const float W_12 = W[o_1 + 1][c_1 + 2];
            const float W_13 = W[o_1 + 1][c_1 + 3];
            const float W_15 = W[o_1 + 2][c_1];
            const float W_16 = W[o_1 + 2][c_1 + 1];
            const float W_17 = W[o_1 + 2][c_1 + 2];
            const float W_18 = W[o_1 + 2][c_1 + 3];
            const float W_20 = W[o_1 + 3][c_1];
            const float W_21 = W[o_1 + 3][c_1 + 1];
            const float W_22 = W[o_1 + 3][c_1 + 2];
            const float W_23 = W[o_1 + 3][c_1 + 3];
            POLYLOOP_INDEPENDENT
            for (long x = 0; x < pixels; x++) {
              float Y_0 = Y[o_1][x];
              const float X_2 = X[c_1][x];
              const float X_4 = X[c_1 + 1][x];
              const float X_6 = X[c_1 + 2][x];
              const float X_8 = X[c_1 + 3][x];
              float Y_9 = Y[o_1 + 1][x];
              float Y_14 = Y[o_1 + 2][x];
              float Y_19 = Y[o_1 + 3][x];
              Y_0 += W_1 * X_2;
              Y_0 += W_3 * X_4;
              Y_0 += W_5 * X_6;
              Y_0 += W_7 * X_8;
              Y_9 += W_10 * X_2;
              Y_9 += W_11 * X_4;
              Y_9 += W_12 * X_6;
              Y_9 += W_13 * X_8;
              Y_14 += W_15 * X_2;
              Y_14 += W_16 * X_4;
              Y_14 += W_17 * X_6;
              Y_14 += W_18 * X_8;
              Y_19 += W_20 * X_2;
              Y_19 += W_21 * X_4;
              Y_19 += W_22 * X_6;
              Y_19 += W_23 * X_8;
              Y[o_1][x] = Y_0;
              Y[o_1 + 1][x] = Y_9;
              Y[o_1 + 2][x] = Y_14;
              Y[o_1 + 3][x] = Y_19;
            }
          }
        }
        for (long c = inputs - inputs % 4; c < inputs; c++) {
          if (c >= 0) {
            if (0 < pixels) {
              const float W_1 = W[o_1][c];
              const float W_4 = W[o_1 + 1][c];
              const float W_6 = W[o_1 + 2][c];
              const float W_8 = W[o_1 + 3][c];
              POLYLOOP_INDEPENDENT
              for (long x = 0; x < pixels; x++) {
                const float X_2 = X[c][x];
                Y[o_1][x] += W_1 * X_2;
                Y[o_1 + 1][x] += W_4 * X_2;
                Y[o_1 + 2][x] += W_6 * X_2;
                Y[o_1 + 3][x] += W_8 * X_2;
              }
            }
          }
        }
      }
    }
    for (long o = POLYLOOP_MAX(0, 4 * (outputs >> 2)); o < outputs; o++)
      for (long c = 0; c < inputs; c++)
        for (long x = 0; x < pixels; x++)
          Y[o][x] += W[o][c] * X[c][x];
  /* polyloop: end */ }
}
