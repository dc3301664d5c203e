// interchange: Interchanged: ordered the loops as i, j
// unroll-and-jam: PartialUnrolled: 8 iterations of i at a time
// if-long: Guarded: only from 2500 iterations of j, i
// optimize: Optimized: about 3 times as fast, predicted for n=2000
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif
#if defined(__GNUC__) && !defined(__clang__) && defined(__SSE2_MATH__) && \
  !defined(__FAST_MATH__)
#define POLYLOOP_SCALAR(sum) (__extension__({ __typeof__(sum) polyloop_sum = (sum); \
  __asm__("" : "+x"(polyloop_sum)); polyloop_sum; }))
#else
#define POLYLOOP_SCALAR(sum) (sum)
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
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
POLYLOOP_KERNEL void polyloop_kernel_upper_matvec(int n, double *__restrict y,
    double (*__restrict U)[n], double *__restrict x) {
  for (long i_1 = 0; i_1 < (long)n - 7; i_1 += 8) {
    for (long j = i_1; j < i_1 + 7; j++)
      for (long i = i_1; i <= j; i++)
        y[i] += U[i][j] * x[j];
    if (i_1 + 7 < n) {
      double y_0 = y[i_1];
      double y_3 = y[i_1 + 1];
      double y_5 = y[i_1 + 2];
      double y_7 = y[i_1 + 3];
      double y_9 = y[i_1 + 4];
      double y_11 = y[i_1 + 5];
      double y_13 = y[i_1 + 6];
      double y_15 = y[i_1 + 7];
      for (long j = i_1 + 7; j < n; j++) {
        const double x_2 = POLYLOOP_ALONE(x[j]);
        y_0 = POLYLOOP_SCALAR(y_0) + POLYLOOP_ALONE(U[i_1][j]) * x_2;
        y_3 = POLYLOOP_SCALAR(y_3) + POLYLOOP_ALONE(U[i_1 + 1][j]) * x_2;
        y_5 = POLYLOOP_SCALAR(y_5) + POLYLOOP_ALONE(U[i_1 + 2][j]) * x_2;
        y_7 = POLYLOOP_SCALAR(y_7) + POLYLOOP_ALONE(U[i_1 + 3][j]) * x_2;
        y_9 = POLYLOOP_SCALAR(y_9) + POLYLOOP_ALONE(U[i_1 + 4][j]) * x_2;
        y_11 = POLYLOOP_SCALAR(y_11) + POLYLOOP_ALONE(U[i_1 + 5][j]) * x_2;
        y_13 = POLYLOOP_SCALAR(y_13) + POLYLOOP_ALONE(U[i_1 + 6][j]) * x_2;
        y_15 = POLYLOOP_SCALAR(y_15) + POLYLOOP_ALONE(U[i_1 + 7][j]) * x_2;
      }
      y[i_1] = y_0;
      y[i_1 + 1] = y_3;
      y[i_1 + 2] = y_5;
      y[i_1 + 3] = y_7;
      y[i_1 + 4] = y_9;
      y[i_1 + 5] = y_11;
      y[i_1 + 6] = y_13;
      y[i_1 + 7] = y_15;
    }
  }
  for (long i = POLYLOOP_MAX(0, 8 * (n >> 3)); i < n; i++)
    for (long j = i; j < n; j++)
      y[i] += U[i][j] * x[j];
}
/* polyloop: end */

// y += U x for an upper triangular U.
void upper_matvec(int n, double y[restrict n], const double U[restrict n][n],
                  const double x[restrict n]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long j n i y U x double), "(int long j n i y U x double)") &&
      POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(y, double *__restrict) &&
      POLYLOOP_TYPE(U, const double (*__restrict)[n]) &&
      POLYLOOP_TYPE(x, const double *__restrict) &&
      POLYLOOP_PAYS((double)(long)n * (double)(long)n >= 2500.0)) {
    polyloop_kernel_upper_matvec(n, POLYLOOP_CELLS(y), POLYLOOP_CELLS(U), POLYLOOP_CELLS(x));
  } else {
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++)
      y[i] += U[i][j] * x[j];
  }
  /* polyloop: end */ }
}
