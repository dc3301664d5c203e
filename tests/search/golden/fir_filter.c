// interchange: Interchanged: ordered the loops as t, i
// unroll-and-jam: PartialUnrolled: unrolled t by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.758e+06 to 1.194e+05
// A very short loop: a filter with few taps.
void fir_filter(int n, int taps, float y[restrict n], const float x[restrict n + taps],
                const float c[restrict taps]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    for (long t_1 = 0; t_1 < 4 * (taps >> 2); t_1 += 4) {
      if (0 < n) {
        const float c_1 = c[t_1];
        const float c_3 = c[t_1 + 1];
        const float c_5 = c[t_1 + 2];
        const float c_7 = c[t_1 + 3];
        POLYLOOP_INDEPENDENT
        for (long i = 0; i < n; i++) {
          float y_0 = y[i];
          y_0 += c_1 * x[t_1 + i];
          y_0 += c_3 * x[t_1 + i + 1];
          y_0 += c_5 * x[t_1 + i + 2];
          y_0 += c_7 * x[t_1 + i + 3];
          y[i] = y_0;
        }
      }
    }
    for (long t = POLYLOOP_MAX(0, 4 * (taps >> 2)); t < taps; t++)
      for (long i = 0; i < n; i++)
        y[i] += c[t] * x[t + i];
  /* polyloop: end */ }
}
