// interchange: Interchanged: ordered the loops as i, j
// vectorize: Vectorized: j runs in vectors
// unroll-and-jam: PartialUnrolled: 4 iterations of i at a time
// if-long: Guarded: only from 625 iterations of j, i
// optimize: Optimized: about 4.9 times as fast, predicted for m=2000, n=2000
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
#if defined(__AVX512F__)
#define POLYLOOP_LANES(type) (64 / (int)sizeof(type))
#elif defined(__AVX__)
#define POLYLOOP_LANES(type) (32 / (int)sizeof(type))
#else
#define POLYLOOP_LANES(type) (16 / (int)sizeof(type))
#endif
#define POLYLOOP_VECTOR(type) \
  __attribute__((vector_size(POLYLOOP_LANES(type) * sizeof(type)), \
                 aligned(sizeof(type)), may_alias))
#define POLYLOOP_PART(type, widest) \
  __attribute__((vector_size(POLYLOOP_LANES(char) / (widest) * sizeof(type)), \
                 aligned(sizeof(type)), may_alias))
#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))
#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))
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
POLYLOOP_KERNEL void polyloop_kernel_column_sums(int n, int m, double *__restrict sum,
    double *__restrict squares, double (*__restrict X)[m]) {
  typedef double polyloop_f64 POLYLOOP_VECTOR(double);
  for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
    long j_from = 0;
    const long j_to = j_from < m ? m : j_from;
    while (j_to - j_from >= POLYLOOP_LANES(double)) {
      {
        const long j = j_from;
        polyloop_f64 sum_0_v0 = POLYLOOP_LOAD(polyloop_f64, sum[j]);
        const polyloop_f64 X_1_v0 = POLYLOOP_LOAD(polyloop_f64, X[i_1][j]);
        polyloop_f64 squares_2_v0 = POLYLOOP_LOAD(polyloop_f64, squares[j]);
        const polyloop_f64 X_3_v0 = POLYLOOP_LOAD(polyloop_f64, X[i_1 + 1][j]);
        const polyloop_f64 X_4_v0 = POLYLOOP_LOAD(polyloop_f64, X[i_1 + 2][j]);
        const polyloop_f64 X_5_v0 = POLYLOOP_LOAD(polyloop_f64, X[i_1 + 3][j]);
        sum_0_v0 += X_1_v0;
        squares_2_v0 += X_1_v0 * X_1_v0;
        sum_0_v0 += X_3_v0;
        squares_2_v0 += X_3_v0 * X_3_v0;
        sum_0_v0 += X_4_v0;
        squares_2_v0 += X_4_v0 * X_4_v0;
        sum_0_v0 += X_5_v0;
        squares_2_v0 += X_5_v0 * X_5_v0;
        POLYLOOP_STORE(polyloop_f64, sum[j]) = sum_0_v0;
        POLYLOOP_STORE(polyloop_f64, squares[j]) = squares_2_v0;
      }
      j_from += POLYLOOP_LANES(double);
    }
    for (long j = j_from; j < m; j++) {
      double sum_0 = sum[j];
      const double X_1 = X[i_1][j];
      double squares_2 = squares[j];
      const double X_3 = X[i_1 + 1][j];
      const double X_4 = X[i_1 + 2][j];
      const double X_5 = X[i_1 + 3][j];
      sum_0 += X_1;
      squares_2 += X_1 * X_1;
      sum_0 += X_3;
      squares_2 += X_3 * X_3;
      sum_0 += X_4;
      squares_2 += X_4 * X_4;
      sum_0 += X_5;
      squares_2 += X_5 * X_5;
      sum[j] = sum_0;
      squares[j] = squares_2;
    }
  }
  for (long i = POLYLOOP_MAX(0, 4 * (n >> 2)); i < n; i++) {
    long j_from = 0;
    const long j_to = j_from < m ? m : j_from;
    while (j_to - j_from >= POLYLOOP_LANES(double)) {
      {
        const long j = j_from;
        const polyloop_f64 X_1_v0 = POLYLOOP_LOAD(polyloop_f64, X[i][j]);
        POLYLOOP_STORE(polyloop_f64, sum[j]) = POLYLOOP_LOAD(polyloop_f64, sum[j]) + X_1_v0;
        POLYLOOP_STORE(polyloop_f64, squares[j]) = POLYLOOP_LOAD(polyloop_f64, squares[j]) + X_1_v0 * X_1_v0;
      }
      j_from += POLYLOOP_LANES(double);
    }
    for (long j = j_from; j < m; j++) {
      const double X_1 = X[i][j];
      sum[j] += X_1;
      squares[j] += X_1 * X_1;
    }
  }
}
/* polyloop: end */

// The sum and the sum of squares of each column.
void column_sums(int n, int m, double sum[restrict m], double squares[restrict m],
                 const double X[restrict n][m]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long j m i n sum X squares double), "(int long j m i n sum X squares double)") &&
      POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(n, int) &&
      POLYLOOP_TYPE(sum, double *__restrict) &&
      POLYLOOP_TYPE(X, const double (*__restrict)[m]) &&
      POLYLOOP_TYPE(squares, double *__restrict) &&
      POLYLOOP_PAYS((double)(long)m * (double)(long)n >= 625.0)) {
    polyloop_kernel_column_sums(n, m, POLYLOOP_CELLS(sum), POLYLOOP_CELLS(squares), POLYLOOP_CELLS(X));
  } else {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      sum[j] += X[i][j];
      squares[j] += X[i][j] * X[i][j];
    }
  }
  /* polyloop: end */ }
}
