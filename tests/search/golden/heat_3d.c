// interchange: Interchanged: ordered the loops as i, j, k
// if-long: Guarded: only from 1000 iterations of k, j, i
// if-long: Guarded: only from 6 iterations of k
// optimize: Optimized: about 5.3 times as fast, predicted for p=168, m=168, n=168
// One explicit Euler step of the heat equation in a box.
void heat_3d(int n, int m, int p, double V[restrict n][m][p], const double U[restrict n][m][p]) {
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
    if (POLYLOOP_IS((int long k p j m i n V U double), "(int long k p j m i n V U double)") &&
        POLYLOOP_TYPE(p, int) && POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(V, double (*__restrict)[m][p]) &&
        POLYLOOP_TYPE(U, const double (*__restrict)[m][p]) &&
        POLYLOOP_PAYS((double)((long)p - 2) * (double)((long)m - 2) * (double)((long)n - 2) >= 1000.0 && (long)p - 2 >= 6)) {
      for (int i = 1; i < (long)n - 1; i++)
        for (int j = 1; j < (long)m - 1; j++)
          for (int k = 1; k < (long)p - 1; k++) {
            V[i][j][k] = 0.4 * U[i][j][k] + 0.1 * (U[i - 1][j][k] + U[i + 1][j][k] + U[i][j - 1][k] +
                                                   U[i][j + 1][k] + U[i][j][k - 1] + U[i][j][k + 1]);
          }
    } else {
      for (int k = 1; k < p - 1; k++)
        for (int j = 1; j < m - 1; j++)
          for (int i = 1; i < n - 1; i++)
            V[i][j][k] = 0.4 * U[i][j][k] + 0.1 * (U[i - 1][j][k] + U[i + 1][j][k] + U[i][j - 1][k] +
                                                   U[i][j + 1][k] + U[i][j][k - 1] + U[i][j][k + 1]);
    }
  /* polyloop: end */ }
}
