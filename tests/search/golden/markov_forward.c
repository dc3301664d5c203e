// interchange: Interchanged: ordered the loops as t, i, j
// distribute: Distributed: the statements around loop i get loops of their own
// if-long: Guarded: only from 1584 iterations of t, j, i
// if-long: Guarded: only from 4 iterations of i
// optimize: Optimized: about 5.5 times as fast, predicted for steps=2000, n=2000
// The forward recursion of a hidden Markov model.
void markov_forward(int steps, int n, double alpha[restrict steps][n],
                    const double move[restrict n][n], const double emit[restrict steps][n]) {
  { /* polyloop: begin */
#define POLYLOOP_QUOTE(code) #code
#define POLYLOOP_TEXT(code) POLYLOOP_QUOTE(code)
#define POLYLOOP_IS(code, text) (__builtin_strcmp(POLYLOOP_TEXT(code), text) == 0)
#define POLYLOOP_TYPE(x, type) \
      __builtin_types_compatible_p(__typeof__(x) *, __typeof__(type) *)
#ifdef POLYLOOP_ALWAYS
#define POLYLOOP_PAYS(test) 1
#else
#define POLYLOOP_PAYS(test) (test)
#endif
    if (POLYLOOP_IS((int long t steps j n alpha i move emit double), "(int long t steps j n alpha i move emit double)") &&
        POLYLOOP_TYPE(steps, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(alpha, double (*__restrict)[n]) &&
        POLYLOOP_TYPE(move, const double (*__restrict)[n]) &&
        POLYLOOP_TYPE(emit, const double (*__restrict)[n]) &&
        POLYLOOP_PAYS((double)((long)steps - 1) * (double)(long)n * (double)(long)n >= 1584.0 && (long)n >= 4)) {
      for (int t = 1; t < steps; t++) {
        for (int j = 0; j < n; j++)
          alpha[t][j] = 0;
        for (int i = 0; i < n; i++)
          for (int j = 0; j < n; j++)
            alpha[t][j] += alpha[t - 1][i] * move[i][j];
        for (int j = 0; j < n; j++)
          alpha[t][j] = alpha[t][j] * emit[t][j] / n + 1;
      }
    } else {
      for (int t = 1; t < steps; t++)
        for (int j = 0; j < n; j++) {
          alpha[t][j] = 0;
          for (int i = 0; i < n; i++)
            alpha[t][j] += alpha[t - 1][i] * move[i][j];
          alpha[t][j] = alpha[t][j] * emit[t][j] / n + 1;
        }
    }
  /* polyloop: end */ }
}
