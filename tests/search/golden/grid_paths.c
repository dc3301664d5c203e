// interchange: Interchanged: ordered the loops as i, j
// distribute: Distributed: the statements around loop i get loops of their own
// if-long: Guarded: only from 576 iterations of j, i
// if-long: Guarded: only from 3 iterations of j
// optimize: Optimized: about 8.9 times as fast, predicted for m=2000, n=2000
// The cheapest path to each cell of a grid, moving right or down.
void grid_paths(int n, int m, int D[restrict n][m], const int cost[restrict n][m]) {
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
    if (POLYLOOP_IS((int long j m D cost i n), "(int long j m D cost i n)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(D, int (*__restrict)[m]) &&
        POLYLOOP_TYPE(cost, const int (*__restrict)[m]) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_PAYS((double)((long)m - 1) * (double)((long)n - 1) >= 576.0 && (long)m - 1 >= 3)) {
      for (int j = 1; j < m; j++)
        D[0][j] = D[0][j - 1] + cost[0][j];
      for (int i = 1; i < n; i++)
        for (int j = 1; j < m; j++)
          D[i][j] = cost[i][j] + (D[i - 1][j] < D[i][j - 1] ? D[i - 1][j] : D[i][j - 1]);
    } else {
      for (int j = 1; j < m; j++) {
        D[0][j] = D[0][j - 1] + cost[0][j];
        for (int i = 1; i < n; i++)
          D[i][j] = cost[i][j] + (D[i - 1][j] < D[i][j - 1] ? D[i - 1][j] : D[i][j - 1]);
      }
    }
  /* polyloop: end */ }
}
