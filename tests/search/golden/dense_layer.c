// distribute: Distributed: the statements around loop k get loops of their own
// interchange: Interchanged: ordered the loops as i, k, j
// distribute: Distributed: the statements around loop k get loops of their own
// tile: Tiled: tiled k by 64
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 5.915e+09 to 7.45e+07
// Y = max(0, X W + bias), summed in a scalar.
void dense_layer(int n, int m, int p, float Y[restrict n][m], const float X[restrict n][p],
                 const float W[restrict p][m], const float bias[restrict m]) {
  { /* polyloop: begin */
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
    __extension__ const __auto_type sum_each = (float *)__builtin_calloc((unsigned long)(long)(m >= 1 && n >= 2 ? n : 1), (unsigned long)(long)(m >= 2 && n >= 1 ? m : 1) * 4);
    if (sum_each) {
      for (long i = 0; i < n; i++)
        for (long j = 0; j < m; j++)
          sum_each[i * m + j] = bias[j];
      if (n >= 1) {
        for (long k_tile = 0; k_tile < p; k_tile += 64) {
          for (long i_1 = 0; i_1 < 4 * (n / 4); i_1 += 4) {
            for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(k_tile + 64, p - p % 4); k_1 += 4) {
              if (0 < m) {
                const float X_0 = X[i_1][k_1];
                const float X_2 = X[i_1][k_1 + 1];
                const float X_4 = X[i_1][k_1 + 2];
                const float X_6 = X[i_1][k_1 + 3];
                const float X_8 = X[i_1 + 1][k_1];
                const float X_9 = X[i_1 + 1][k_1 + 1];
                const float X_10 = X[i_1 + 1][k_1 + 2];
                const float X_11 = X[i_1 + 1][k_1 + 3];
                const float X_12 = X[i_1 + 2][k_1];
                const float X_13 = X[i_1 + 2][k_1 + 1];
                const float X_14 = X[i_1 + 2][k_1 + 2];
                const float X_15 = X[i_1 + 2][k_1 + 3];
                const float X_16 = X[i_1 + 3][k_1];
                const float X_17 = X[i_1 + 3][k_1 + 1];
                const float X_18 = X[i_1 + 3][k_1 + 2];
                const float X_19 = X[i_1 + 3][k_1 + 3];
                for (long j = 0; j < m; j++) {
                  const float W_1 = W[k_1][j];
                  const float W_3 = W[k_1 + 1][j];
                  const float W_5 = W[k_1 + 2][j];
                  const float W_7 = W[k_1 + 3][j];
                  sum_each[i_1 * m + j] += X_0 * W_1;
                  sum_each[i_1 * m + j] += X_2 * W_3;
                  sum_each[i_1 * m + j] += X_4 * W_5;
                  sum_each[i_1 * m + j] += X_6 * W_7;
                  sum_each[(i_1 + 1) * m + j] += X_8 * W_1;
                  sum_each[(i_1 + 1) * m + j] += X_9 * W_3;
                  sum_each[(i_1 + 1) * m + j] += X_10 * W_5;
                  sum_each[(i_1 + 1) * m + j] += X_11 * W_7;
                  sum_each[(i_1 + 2) * m + j] += X_12 * W_1;
                  sum_each[(i_1 + 2) * m + j] += X_13 * W_3;
                  sum_each[(i_1 + 2) * m + j] += X_14 * W_5;
                  sum_each[(i_1 + 2) * m + j] += X_15 * W_7;
                  sum_each[(i_1 + 3) * m + j] += X_16 * W_1;
                  sum_each[(i_1 + 3) * m + j] += X_17 * W_3;
                  sum_each[(i_1 + 3) * m + j] += X_18 * W_5;
                  sum_each[(i_1 + 3) * m + j] += X_19 * W_7;
                }
              }
            }
            for (long k = p - p % 4; k < POLYLOOP_MIN(p, k_tile + 64); k++) {
              if (0 < m) {
                const float X_0 = X[i_1][k];
                const float X_2 = X[i_1 + 1][k];
                const float X_3 = X[i_1 + 2][k];
                const float X_4 = X[i_1 + 3][k];
                for (long j = 0; j < m; j++) {
                  const float W_1 = W[k][j];
                  sum_each[i_1 * m + j] += X_0 * W_1;
                  sum_each[(i_1 + 1) * m + j] += X_2 * W_1;
                  sum_each[(i_1 + 2) * m + j] += X_3 * W_1;
                  sum_each[(i_1 + 3) * m + j] += X_4 * W_1;
                }
              }
            }
          }
          for (long i = n - n % 4; i < n; i++)
            for (long k = k_tile; k < POLYLOOP_MIN(p, k_tile + 64); k++) {
              if (0 < m) {
                const float X_0 = X[i][k];
                for (long j = 0; j < m; j++)
                  sum_each[i * m + j] += X_0 * W[k][j];
              }
            }
        }
      }
      for (long i = 0; i < n; i++)
        for (long j = 0; j < m; j++)
          Y[i][j] = sum_each[i * m + j] > 0 ? sum_each[i * m + j] : 0;
      __builtin_free(sum_each);
    } else {
      __builtin_free(sum_each);
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
          float sum = bias[j];
          for (int k = 0; k < p; k++)
            sum += X[i][k] * W[k][j];
          Y[i][j] = sum > 0 ? sum : 0;
        }
    }
  /* polyloop: end */ }
}
