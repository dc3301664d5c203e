// interchange: Interchanged: (t, j, i) becomes (t, i, j): [locality] the cost falls from 5.783e+10 (issue 1.002e+10, recurrence 2.094e+10, overhead 3e+07, L1 misses 1.001e+10, L2 misses 5.007e+08, L3 misses 7.01e+09, TLB misses 9.328e+09) to 1.057e+10 (issue 3.756e+09, overhead 2.701e+07, L1 misses 8.12e+08, L2 misses 3.911e+08, L3 misses 5.475e+09, TLB misses 1.097e+08)
// interchange: InterchangeNotProfitable: (t, j) is kept, not (j, t): [locality] the cost would rise from 1.057e+10 (issue 3.756e+09, overhead 2.701e+07, L1 misses 8.12e+08, L2 misses 3.911e+08, L3 misses 5.475e+09, TLB misses 1.097e+08) to 1.059e+10 (issue 3.758e+09, overhead 2.701e+07, L1 misses 8.217e+08, L2 misses 3.911e+08, L3 misses 5.475e+09, TLB misses 1.136e+08)
// interchange: InterchangeNotProfitable: (t, j) is kept, not (j, t): [locality] the cost would rise from 1.057e+10 (issue 3.756e+09, overhead 2.701e+07, L1 misses 8.12e+08, L2 misses 3.911e+08, L3 misses 5.475e+09, TLB misses 1.097e+08) to 1.066e+10 (issue 3.774e+09, overhead 2.701e+07, L1 misses 8.264e+08, L2 misses 3.912e+08, L3 misses 5.477e+09, TLB misses 1.655e+08)
// distribute: Distributed: the statements around loop i get loops of their own
// if-long: Guarded: runs only if t x j x i has 4096 iterations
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
POLYLOOP_KERNEL void polyloop_kernel_markov_forward(int steps, int n,
    double (*__restrict alpha)[n], double (*__restrict move)[n], double (*__restrict emit)[n]) {
  for (int t = 1; t < steps; t++) {
    for (int j = 0; j < n; j++)
      alpha[t][j] = 0;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        alpha[t][j] += alpha[t - 1][i] * move[i][j];
    for (int j = 0; j < n; j++)
      alpha[t][j] = alpha[t][j] * emit[t][j] / n + 1;
  }
}
/* polyloop: end */

// The forward recursion of a hidden Markov model.
void markov_forward(int steps, int n, double alpha[restrict steps][n],
                    const double move[restrict n][n], const double emit[restrict steps][n]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long t steps j n alpha i move emit double), "(int long t steps j n alpha i move emit double)") &&
      POLYLOOP_TYPE(steps, int) && POLYLOOP_TYPE(n, int) &&
      POLYLOOP_TYPE(alpha, double (*__restrict)[n]) &&
      POLYLOOP_TYPE(move, const double (*__restrict)[n]) &&
      POLYLOOP_TYPE(emit, const double (*__restrict)[n]) &&
      POLYLOOP_PAYS((double)((long)steps - 1) * (double)(long)n * (double)(long)n >= 4096.0 && (long)n >= 8)) {
    polyloop_kernel_markov_forward(steps, n, POLYLOOP_CELLS(alpha), POLYLOOP_CELLS(move), POLYLOOP_CELLS(emit));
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
