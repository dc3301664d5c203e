// interchange: Interchanged: ordered the loops as s, t, lag
// unroll-and-jam: PartialUnrolled: 4 iterations of t at a time
// if-long: Guarded: only from 1728 iterations of s, lag, t
// optimize: Optimized: about 30 times as fast, predicted for series=2000, n=2000
// Autocorrelations of many series, at every lag.
void autocorrelation(int series, int n, float R[restrict series][n],
                     const float X[restrict series][n]) {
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
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
    if (POLYLOOP_IS((int long s series lag n t R X float), "(int long s series lag n t R X float)") &&
        POLYLOOP_TYPE(series, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(R, float (*__restrict)[n]) &&
        POLYLOOP_TYPE(X, const float (*__restrict)[n]) &&
        POLYLOOP_PAYS((double)(long)series * (double)(long)n * (double)(long)n >= 1728.0)) {
      if (n >= 1) {
        for (long s = 0; s < series; s++) {
          if (n >= 4) {
            for (long t_1 = 0; t_1 < POLYLOOP_MAX(n - 3, n - n % 4 - 1); t_1 += 4) {
              if (n >= t_1 + 4) {
                POLYLOOP_INDEPENDENT
                for (long lag = 0; lag <= t_1; lag++) {
                  R[s][lag] += X[s][t_1] * X[s][t_1 - lag];
                  R[s][lag] += X[s][t_1 + 1] * X[s][t_1 - lag + 1];
                  R[s][lag] += X[s][t_1 + 2] * X[s][t_1 - lag + 2];
                  if (n >= n % 4 + t_1 + 4)
                    R[s][lag] += X[s][t_1 + 3] * X[s][t_1 - lag + 3];
                }
              }
              for (long lag = t_1 + 1; lag < POLYLOOP_MIN(t_1 + 4, 4 * (n / 4)); lag++)
                for (long t = lag; t < t_1 + 4; t++)
                  R[s][lag] += X[s][t] * X[s][t - lag];
            }
          }
          for (long t = n - n % 4; t < n; t++)
            for (long lag = 0; lag <= t; lag++)
              R[s][lag] += X[s][t] * X[s][t - lag];
        }
      }
    } else {
      for (int s = 0; s < series; s++)
        for (int lag = 0; lag < n; lag++)
          for (int t = lag; t < n; t++)
            R[s][lag] += X[s][t] * X[s][t - lag];
    }
  /* polyloop: end */ }
}
