// interchange: Interchanged: (k, j, i) becomes (i, j, k): [locality] the cost falls from 1.166e+08 (issue 1.944e+07, overhead 1.653e+05, L1 misses 4.346e+07, L2 misses 8.658e+06, L3 misses 1.43e+07, TLB misses 3.058e+07) to 2.183e+07 (issue 5.931e+06, overhead 3.72e+05, L1 misses 2.539e+06, L2 misses 8.601e+05, L3 misses 1.198e+07, TLB misses 1.473e+05)
// if-long: Guarded: runs only if k x j x i has 4096 iterations
// if-long: Guarded: runs only if k has 8 iterations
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
POLYLOOP_KERNEL void polyloop_kernel_heat_3d(int n, int m, int p, double (*__restrict V)[m][p],
    double (*__restrict U)[m][p]) {
  for (int i = 1; i < (long)n - 1; i++)
    for (int j = 1; j < (long)m - 1; j++)
      for (int k = 1; k < (long)p - 1; k++)
        V[i][j][k] = 0.4 * U[i][j][k] + 0.1 * (U[i - 1][j][k] + U[i + 1][j][k] + U[i][j - 1][k] + U[i][j + 1][k] + U[i][j][k - 1] + U[i][j][k + 1]);
}
/* polyloop: end */

// One explicit Euler step of the heat equation in a box.
void heat_3d(int n, int m, int p, double V[restrict n][m][p], const double U[restrict n][m][p]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long k p j m i n V U double), "(int long k p j m i n V U double)") &&
      POLYLOOP_TYPE(p, int) && POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
      POLYLOOP_TYPE(V, double (*__restrict)[m][p]) &&
      POLYLOOP_TYPE(U, const double (*__restrict)[m][p]) &&
      POLYLOOP_PAYS((double)((long)p - 2) * (double)((long)m - 2) * (double)((long)n - 2) >= 4096.0 && (long)p - 2 >= 8)) {
    polyloop_kernel_heat_3d(n, m, p, POLYLOOP_CELLS(V), POLYLOOP_CELLS(U));
  } else {
  for (int k = 1; k < p - 1; k++)
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++)
        V[i][j][k] = 0.4 * U[i][j][k] + 0.1 * (U[i - 1][j][k] + U[i + 1][j][k] + U[i][j - 1][k] +
                                               U[i][j + 1][k] + U[i][j][k - 1] + U[i][j][k + 1]);
  }
  /* polyloop: end */ }
}
