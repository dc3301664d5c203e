// unroll-and-jam: PartialUnrolled: 8 iterations of i at a time
// if-long: Guarded: only from 625 iterations of i, t
// optimize: Optimized: about 3.2 times as fast, predicted for n=2000, terms=2000
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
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
POLYLOOP_KERNEL void polyloop_kernel_horner(int n, int terms, double *__restrict y,
    double *__restrict x, double (*__restrict c)[terms]) {
  for (long i_1 = 0; i_1 < 8 * (n >> 3); i_1 += 8) {
    if (0 < terms) {
      double y_0 = y[i_1];
      const double x_1 = x[i_1];
      double y_3 = y[i_1 + 1];
      const double x_4 = x[i_1 + 1];
      double y_6 = y[i_1 + 2];
      const double x_7 = x[i_1 + 2];
      double y_9 = y[i_1 + 3];
      const double x_10 = x[i_1 + 3];
      double y_12 = y[i_1 + 4];
      const double x_13 = x[i_1 + 4];
      double y_15 = y[i_1 + 5];
      const double x_16 = x[i_1 + 5];
      double y_18 = y[i_1 + 6];
      const double x_19 = x[i_1 + 6];
      double y_21 = y[i_1 + 7];
      const double x_22 = x[i_1 + 7];
      for (long t = 0; t < terms; t++) {
        y_0 = y_0 * x_1 + POLYLOOP_ALONE(c[i_1][t]);
        y_3 = y_3 * x_4 + POLYLOOP_ALONE(c[i_1 + 1][t]);
        y_6 = y_6 * x_7 + POLYLOOP_ALONE(c[i_1 + 2][t]);
        y_9 = y_9 * x_10 + POLYLOOP_ALONE(c[i_1 + 3][t]);
        y_12 = y_12 * x_13 + POLYLOOP_ALONE(c[i_1 + 4][t]);
        y_15 = y_15 * x_16 + POLYLOOP_ALONE(c[i_1 + 5][t]);
        y_18 = y_18 * x_19 + POLYLOOP_ALONE(c[i_1 + 6][t]);
        y_21 = y_21 * x_22 + POLYLOOP_ALONE(c[i_1 + 7][t]);
      }
      y[i_1] = y_0;
      y[i_1 + 1] = y_3;
      y[i_1 + 2] = y_6;
      y[i_1 + 3] = y_9;
      y[i_1 + 4] = y_12;
      y[i_1 + 5] = y_15;
      y[i_1 + 6] = y_18;
      y[i_1 + 7] = y_21;
    }
  }
  for (long i = POLYLOOP_MAX(0, 8 * (n >> 3)); i < n; i++)
    for (long t = 0; t < terms; t++)
      y[i] = y[i] * x[i] + c[i][t];
}
/* polyloop: end */

// A recurrence's latency: a polynomial for each point, by Horner's rule.
void horner(int n, int terms, double y[restrict n], const double x[restrict n],
            const double c[restrict n][terms]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long i n t terms y x c double), "(int long i n t terms y x c double)") &&
      POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(terms, int) &&
      POLYLOOP_TYPE(y, double *__restrict) &&
      POLYLOOP_TYPE(x, const double *__restrict) &&
      POLYLOOP_TYPE(c, const double (*__restrict)[terms]) &&
      POLYLOOP_PAYS((double)(long)n * (double)(long)terms >= 625.0)) {
    polyloop_kernel_horner(n, terms, POLYLOOP_CELLS(y), POLYLOOP_CELLS(x), POLYLOOP_CELLS(c));
  } else {
  for (int i = 0; i < n; i++)
    for (int t = 0; t < terms; t++)
      y[i] = y[i] * x[i] + c[i][t];
  }
  /* polyloop: end */ }
}
