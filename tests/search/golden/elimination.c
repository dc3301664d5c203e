// interchange: Interchanged: (k, j, i) becomes (k, i, j): [locality] the cost falls from 4.532e+10 (issue 3.387e+09, overhead 1.301e+07, L1 misses 1.058e+10, L2 misses 4.183e+08, L3 misses 3.412e+09, TLB misses 2.751e+10) to 5.453e+09 (issue 1.275e+09, overhead 1.65e+07, L1 misses 7.418e+08, L2 misses 3.862e+08, L3 misses 2.976e+09, TLB misses 5.724e+07)
// interchange: Dependence: (k, i, j) is kept, not (i, k, j): [locality] the cost would fall from 5.453e+09 (issue 1.275e+09, overhead 1.65e+07, L1 misses 7.418e+08, L2 misses 3.862e+08, L3 misses 2.976e+09, TLB misses 5.724e+07) to 1.661e+09 (issue 1.275e+09, overhead 1.65e+07, L1 misses 1.942e+08, L2 misses 1.124e+08, L3 misses 1.428e+07, TLB misses 4.88e+07), but cannot order the loops as i, k, j: a dependence on A would be reversed
//     8 | A[i][j] -= A[i][k] * A[k][j];
//     5 | A[i][k] /= A[k][k];
//   with n=3, iteration (k=0, j=1, i=1) writes A[1][1], and iteration (k=1, i=2) reads it later
// interchange: Dependence: (k, i) is kept, not (i, k): [locality] the cost would fall from 5.453e+09 (issue 1.275e+09, overhead 1.65e+07, L1 misses 7.418e+08, L2 misses 3.862e+08, L3 misses 2.976e+09, TLB misses 5.724e+07) to 5.418e+09 (issue 1.267e+09, overhead 1.65e+07, L1 misses 7.388e+08, L2 misses 3.839e+08, L3 misses 2.959e+09, TLB misses 5.268e+07), but cannot order the loops as i, k: a dependence on A would be reversed
//     8 | A[i][j] -= A[i][k] * A[k][j];
//     5 | A[i][k] /= A[k][k];
//   with n=3, iteration (k=0, j=1, i=1) writes A[1][1], and iteration (k=1, i=2) reads it later
// if-long: Guarded: runs only if k x j x i has 4096 iterations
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
POLYLOOP_KERNEL void polyloop_kernel_elimination(int n, double (*__restrict A)[n]) {
  for (int k = 0; k < (long)n - 1; k++) {
    for (int i = k + 1; i < n; i++)
      A[i][k] /= A[k][k];
    for (int i = k + 1; i < n; i++)
      for (int j = k + 1; j < n; j++)
        A[i][j] -= A[i][k] * A[k][j];
  }
}
/* polyloop: end */

// Gaussian elimination without pivoting, by columns.
void elimination(int n, double A[restrict n][n]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long k n i A j double), "(int long k n i A j double)") &&
      POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(A, double (*__restrict)[n]) &&
      POLYLOOP_PAYS((double)((long)n - 1) * (double)((long)n - 1) * (double)((long)n - 1) >= 4096.0 && (long)n - 1 >= 8)) {
    polyloop_kernel_elimination(n, POLYLOOP_CELLS(A));
  } else {
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++)
      A[i][k] /= A[k][k];
    for (int j = k + 1; j < n; j++)
      for (int i = k + 1; i < n; i++)
        A[i][j] -= A[i][k] * A[k][j];
  }
  }
  /* polyloop: end */ }
}
