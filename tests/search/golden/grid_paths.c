// interchange: Interchanged: (j, i) becomes (i, j): [locality] the cost falls from 9.944e+07 (issue 8.654e+06, recurrence 1.878e+07, overhead 1.2e+04, L1 misses 1.128e+07, L2 misses 3.125e+05, L3 misses 4.375e+06, TLB misses 5.602e+07) to 1.122e+07 (issue 7.655e+06, recurrence 3.088e+05, overhead 1.2e+04, L1 misses 3.75e+05, L2 misses 1.875e+05, L3 misses 2.625e+06, TLB misses 5.469e+04)
// distribute: Distributed: the statements around loop i get loops of their own
// if-long: Guarded: runs only if j x i has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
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
#define POLYLOOP_CELLS(pointer) ((void *)(__UINTPTR_TYPE__)(pointer))
/* polyloop: end */

/* polyloop: begin */
POLYLOOP_KERNEL void polyloop_kernel_grid_paths(int n, int m, int (*__restrict D)[m],
    int (*__restrict cost)[m]) {
  for (int j = 1; j < m; j++)
    D[0][j] = D[0][j - 1] + cost[0][j];
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++)
      D[i][j] = cost[i][j] + (D[i - 1][j] < D[i][j - 1] ? D[i - 1][j] : D[i][j - 1]);
}
/* polyloop: end */

// The cheapest path to each cell of a grid, moving right or down.
void grid_paths(int n, int m, int D[restrict n][m], const int cost[restrict n][m]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long j m D cost i n), "(int long j m D cost i n)") &&
      POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(D, int (*__restrict)[m]) &&
      POLYLOOP_TYPE(cost, const int (*__restrict)[m]) && POLYLOOP_TYPE(n, int) &&
      POLYLOOP_PAYS((double)((long)m - 1) * (double)((long)n - 1) >= 4096.0 && (long)m - 1 >= 8)) {
    polyloop_kernel_grid_paths(n, m, POLYLOOP_CELLS(D), POLYLOOP_CELLS(cost));
  } else {
  for (int j = 1; j < m; j++) {
    D[0][j] = D[0][j - 1] + cost[0][j];
    for (int i = 1; i < n; i++)
      D[i][j] = cost[i][j] + (D[i - 1][j] < D[i][j - 1] ? D[i - 1][j] : D[i][j - 1]);
  }
  }
  /* polyloop: end */ }
}
