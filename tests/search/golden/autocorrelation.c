// interchange: Interchanged: ordered the loops as s, t, lag
// unroll-and-jam: PartialUnrolled: unrolled t by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 1.78e+09 to 6.439e+07
// Autocorrelations of many series, at every lag.
void autocorrelation(int series, int n, float R[restrict series][n],
                     const float X[restrict series][n]) {
  { /* polyloop: begin */
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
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
  /* polyloop: end */ }
}
