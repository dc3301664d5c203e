// distribute: Distributed: the statements around loop i get loops of their own
// interchange: Interchanged: ordered the loops as i, j
// vectorize: Vectorized: j runs in vectors
// unroll-and-jam: PartialUnrolled: 4 iterations of i at a time
// if-long: Guarded: only from 144 iterations of j, i
// optimize: Optimized: about 5.1 times as fast, predicted for m=2000, n=2000
// The variance of each column about a given mean.
void column_variance(int n, int m, double variance[restrict m], const double X[restrict n][m],
                     const double mean[restrict m]) {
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
#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))
#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    typedef double polyloop_f64 POLYLOOP_VECTOR(double);
    if (POLYLOOP_IS((int long j m variance i n X mean double), "(int long j m variance i n X mean double)") &&
        POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(variance, double *__restrict) &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(X, const double (*__restrict)[m]) &&
        POLYLOOP_TYPE(mean, const double *__restrict) &&
        POLYLOOP_PAYS((double)(long)m * (double)(long)n >= 144.0)) {
      for (long j = 0; j < m; j++)
        variance[j] = 0;
      for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
        long j_from = 0;
        const long j_to = j_from < m ? m : j_from;
        while (j_to - j_from >= POLYLOOP_LANES(double)) {
          {
            const long j = j_from;
            polyloop_f64 variance_0_v0 = POLYLOOP_LOAD(polyloop_f64, variance[j]);
            const polyloop_f64 mean_2_v0 = POLYLOOP_LOAD(polyloop_f64, mean[j]);
            variance_0_v0 += (POLYLOOP_LOAD(polyloop_f64, X[i_1][j]) - mean_2_v0) * (POLYLOOP_LOAD(polyloop_f64, X[i_1][j]) - mean_2_v0);
            variance_0_v0 += (POLYLOOP_LOAD(polyloop_f64, X[i_1 + 1][j]) - mean_2_v0) * (POLYLOOP_LOAD(polyloop_f64, X[i_1 + 1][j]) - mean_2_v0);
            variance_0_v0 += (POLYLOOP_LOAD(polyloop_f64, X[i_1 + 2][j]) - mean_2_v0) * (POLYLOOP_LOAD(polyloop_f64, X[i_1 + 2][j]) - mean_2_v0);
            variance_0_v0 += (POLYLOOP_LOAD(polyloop_f64, X[i_1 + 3][j]) - mean_2_v0) * (POLYLOOP_LOAD(polyloop_f64, X[i_1 + 3][j]) - mean_2_v0);
            POLYLOOP_STORE(polyloop_f64, variance[j]) = variance_0_v0;
          }
          j_from += POLYLOOP_LANES(double);
        }
        for (long j = j_from; j < m; j++) {
          double variance_0 = variance[j];
          const double mean_2 = mean[j];
          variance_0 += (X[i_1][j] - mean_2) * (X[i_1][j] - mean_2);
          variance_0 += (X[i_1 + 1][j] - mean_2) * (X[i_1 + 1][j] - mean_2);
          variance_0 += (X[i_1 + 2][j] - mean_2) * (X[i_1 + 2][j] - mean_2);
          variance_0 += (X[i_1 + 3][j] - mean_2) * (X[i_1 + 3][j] - mean_2);
          variance[j] = variance_0;
        }
      }
      for (long i = POLYLOOP_MAX(0, 4 * (n >> 2)); i < n; i++) {
        long j_from = 0;
        const long j_to = j_from < m ? m : j_from;
        while (j_to - j_from >= POLYLOOP_LANES(double)) {
          {
            const long j = j_from;
            POLYLOOP_STORE(polyloop_f64, variance[j]) = POLYLOOP_LOAD(polyloop_f64, variance[j]) + (POLYLOOP_LOAD(polyloop_f64, X[i][j]) - POLYLOOP_LOAD(polyloop_f64, mean[j])) * (POLYLOOP_LOAD(polyloop_f64, X[i][j]) - POLYLOOP_LOAD(polyloop_f64, mean[j]));
          }
          j_from += POLYLOOP_LANES(double);
        }
        for (long j = j_from; j < m; j++)
          variance[j] += (X[i][j] - mean[j]) * (X[i][j] - mean[j]);
      }
      for (long j = 0; j < m; j++)
        variance[j] /= n;
    } else {
      for (int j = 0; j < m; j++) {
        variance[j] = 0;
        for (int i = 0; i < n; i++)
          variance[j] += (X[i][j] - mean[j]) * (X[i][j] - mean[j]);
        variance[j] /= n;
      }
    }
  /* polyloop: end */ }
}
