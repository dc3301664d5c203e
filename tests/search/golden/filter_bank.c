// interchange: Interchanged: ordered the loops as f, t, i
// unroll-and-jam: PartialUnrolled: unrolled f by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled t by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.759e+09 to 7.279e+07
// An operand that just fits a cache: many filters slid along one signal.
void filter_bank(int n, int filters, int taps, float Y[restrict filters][n],
                 const float x[restrict n + taps], const float W[restrict filters][taps]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    if (taps >= 1) {
      for (long f_1 = 0; f_1 < 4 * (filters >> 2); f_1 += 4) {
        for (long t_1 = 0; t_1 < 4 * (taps / 4); t_1 += 4) {
          if (0 < n) {
            const float W_1 = W[f_1][t_1];
            const float W_3 = W[f_1][t_1 + 1];
            const float W_5 = W[f_1][t_1 + 2];
            const float W_7 = W[f_1][t_1 + 3];
            const float W_10 = W[f_1 + 1][t_1];
            const float W_11 = W[f_1 + 1][t_1 + 1];
            const float W_12 = W[f_1 + 1][t_1 + 2];
            const float W_13 = W[f_1 + 1][t_1 + 3];
            const float W_15 = W[f_1 + 2][t_1];
            const float W_16 = W[f_1 + 2][t_1 + 1];
            const float W_17 = W[f_1 + 2][t_1 + 2];
            const float W_18 = W[f_1 + 2][t_1 + 3];
            const float W_20 = W[f_1 + 3][t_1];
            const float W_21 = W[f_1 + 3][t_1 + 1];
            const float W_22 = W[f_1 + 3][t_1 + 2];
            const float W_23 = W[f_1 + 3][t_1 + 3];
            POLYLOOP_INDEPENDENT
            for (long i = 0; i < n; i++) {
              float Y_0 = Y[f_1][i];
              const float x_2 = x[t_1 + i];
              const float x_4 = x[t_1 + i + 1];
              const float x_6 = x[t_1 + i + 2];
              const float x_8 = x[t_1 + i + 3];
              float Y_9 = Y[f_1 + 1][i];
              float Y_14 = Y[f_1 + 2][i];
              float Y_19 = Y[f_1 + 3][i];
              Y_0 += W_1 * x_2;
              Y_0 += W_3 * x_4;
              Y_0 += W_5 * x_6;
              Y_0 += W_7 * x_8;
              Y_9 += W_10 * x_2;
              Y_9 += W_11 * x_4;
              Y_9 += W_12 * x_6;
              Y_9 += W_13 * x_8;
              Y_14 += W_15 * x_2;
              Y_14 += W_16 * x_4;
              Y_14 += W_17 * x_6;
              Y_14 += W_18 * x_8;
              Y_19 += W_20 * x_2;
              Y_19 += W_21 * x_4;
              Y_19 += W_22 * x_6;
              Y_19 += W_23 * x_8;
              Y[f_1][i] = Y_0;
              Y[f_1 + 1][i] = Y_9;
              Y[f_1 + 2][i] = Y_14;
              Y[f_1 + 3][i] = Y_19;
            }
          }
        }
        for (long t = taps - taps % 4; t < taps; t++) {
          if (t >= 0) {
            if (0 < n) {
              const float W_1 = W[f_1][t];
              const float W_4 = W[f_1 + 1][t];
              const float W_6 = W[f_1 + 2][t];
              const float W_8 = W[f_1 + 3][t];
              POLYLOOP_INDEPENDENT
              for (long i = 0; i < n; i++) {
                const float x_2 = x[t + i];
                Y[f_1][i] += W_1 * x_2;
                Y[f_1 + 1][i] += W_4 * x_2;
                Y[f_1 + 2][i] += W_6 * x_2;
                Y[f_1 + 3][i] += W_8 * x_2;
              }
            }
          }
        }
      }
    }
    for (long f = POLYLOOP_MAX(0, 4 * (filters >> 2)); f < filters; f++)
      for (long t = 0; t < taps; t++)
        for (long i = 0; i < n; i++)
          Y[f][i] += W[f][t] * x[t + i];
  /* polyloop: end */ }
}
