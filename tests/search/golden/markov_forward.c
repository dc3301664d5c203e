// distribute: Distributed: the statements around loop i get loops of their own
// interchange: Interchanged: ordered the loops as t, i, j
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 6.006e+09 to 4.014e+08
// The forward recursion of a hidden Markov model.
void markov_forward(int steps, int n, double alpha[restrict steps][n],
                    const double move[restrict n][n], const double emit[restrict steps][n]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
    for (long t = 1; t < steps; t++) {
      for (long j = 0; j < n; j++)
        alpha[t][j] = 0;
      for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
        if (0 < n) {
          const double alpha_1 = alpha[t - 1][i_1];
          const double alpha_3 = alpha[t - 1][i_1 + 1];
          const double alpha_5 = alpha[t - 1][i_1 + 2];
          const double alpha_7 = alpha[t - 1][i_1 + 3];
          POLYLOOP_INDEPENDENT
          for (long j = 0; j < n; j++) {
            double alpha_0 = alpha[t][j];
            alpha_0 += alpha_1 * move[i_1][j];
            alpha_0 += alpha_3 * move[i_1 + 1][j];
            alpha_0 += alpha_5 * move[i_1 + 2][j];
            alpha_0 += alpha_7 * move[i_1 + 3][j];
            alpha[t][j] = alpha_0;
          }
        }
      }
      for (long i = 4 * (n >> 2); i < n; i++)
        for (long j = 0; j < n; j++)
          alpha[t][j] += alpha[t - 1][i] * move[i][j];
      for (long j = 0; j < n; j++)
        alpha[t][j] = alpha[t][j] * emit[t][j] / n + 1;
    }
  /* polyloop: end */ }
}
