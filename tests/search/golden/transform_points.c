// vectorize: Vectorized: r runs in vectors
// pack: Packed: loop r reads M from panels
// tile: Tiled: tiled i, r, c by 48 x 16 x 256
// unroll-and-jam: PartialUnrolled: unrolled i by 6, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.536e+10 to 1.624e+09
// if-long: Guarded: runs only if i x r x c has 4096 iterations
// if-long: Guarded: runs only if r has 8 iterations
// if-long: Guarded: runs only if i has 12 iterations
// Very short loops: one small matrix applied to many points.
void transform_points(int n, int d, double Q[restrict n][d], const double P[restrict n][d],
                      const double M[restrict d][d]) {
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
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))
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
#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif
    const int safe = POLYLOOP_IS((int long i n r d c Q M P double), "(int long i n r d c Q M P double)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(d, int) &&
        POLYLOOP_TYPE(Q, double (*__restrict)[d]) &&
        POLYLOOP_TYPE(M, const double (*__restrict)[d]) &&
        POLYLOOP_TYPE(P, const double (*__restrict)[d]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)d * (double)(long)d >= 4096.0 && (long)d >= 8 && (long)n >= 12);
    __extension__ const __auto_type M_packed = safe ? (double *)__builtin_calloc((unsigned long)(long)(d >= 2 && n >= 1 ? d : 1), (unsigned long)(d >= 1 && n >= 1 ? d - ((long)d - 1) % 16 + 15 : 1) * 8) : (double *)0;
    if (M_packed) {
      if (n >= 1) {
        for (long M_row = 0; M_row < d; M_row++) {
          POLYLOOP_INDEPENDENT
          for (long M_column = 0; M_column < d; M_column++)
            M_packed[(M_row / 16 * d + M_column) * 16 + M_row % 16] = M[M_row][M_column];
        }
      }
      for (long c_tile = 0; c_tile < d; c_tile += 256)
        for (long i_tile = 0; i_tile < n; i_tile += 48)
          for (long r_tile = 0; r_tile < d; r_tile += 16) {
            for (long i_1 = i_tile; i_1 < POLYLOOP_MIN(n - 5, i_tile + 48); i_1 += 6) {
              typedef double polyloop_f64 POLYLOOP_VECTOR(double);
              {
                long r_from = r_tile;
                const long r_to = r_from < POLYLOOP_MIN(d, r_tile + 16) ? POLYLOOP_MIN(d, r_tile + 16) : r_from;
                while (r_to - r_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long r = r_from;
                    const long c_end = POLYLOOP_MIN(d, c_tile + 256);
                    if (c_tile < c_end) {
                      polyloop_f64 Q_0_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1][r]);
                      polyloop_f64 Q_0_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i_1][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_0_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i_1][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_0_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i_1][r + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_3_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 1][r]);
                      polyloop_f64 Q_3_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 1][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_3_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 1][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_3_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 1][r + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_5_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 2][r]);
                      polyloop_f64 Q_5_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 2][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_5_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 2][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_5_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 2][r + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_7_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 3][r]);
                      polyloop_f64 Q_7_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 3][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_7_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 3][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_7_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 3][r + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_9_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 4][r]);
                      polyloop_f64 Q_9_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 4][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_9_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 4][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_9_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 4][r + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_11_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 5][r]);
                      polyloop_f64 Q_11_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 5][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_11_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 5][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_11_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 5][r + 3 * POLYLOOP_LANES(double)]);
                      for (long c = c_tile; c < c_end; c++) {
                        const polyloop_f64 M_packed_1_v0 = POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r - r_tile)]);
                        const polyloop_f64 M_packed_1_v1 = POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r + POLYLOOP_LANES(double) - r_tile)]);
                        const polyloop_f64 M_packed_1_v2 = POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r + 2 * POLYLOOP_LANES(double) - r_tile)]);
                        const polyloop_f64 M_packed_1_v3 = POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r + 3 * POLYLOOP_LANES(double) - r_tile)]);
                        Q_0_v0 += M_packed_1_v0 * (double)P[i_1][c];
                        Q_0_v1 += M_packed_1_v1 * (double)P[i_1][c];
                        Q_0_v2 += M_packed_1_v2 * (double)P[i_1][c];
                        Q_0_v3 += M_packed_1_v3 * (double)P[i_1][c];
                        Q_3_v0 += M_packed_1_v0 * (double)P[i_1 + 1][c];
                        Q_3_v1 += M_packed_1_v1 * (double)P[i_1 + 1][c];
                        Q_3_v2 += M_packed_1_v2 * (double)P[i_1 + 1][c];
                        Q_3_v3 += M_packed_1_v3 * (double)P[i_1 + 1][c];
                        Q_5_v0 += M_packed_1_v0 * (double)P[i_1 + 2][c];
                        Q_5_v1 += M_packed_1_v1 * (double)P[i_1 + 2][c];
                        Q_5_v2 += M_packed_1_v2 * (double)P[i_1 + 2][c];
                        Q_5_v3 += M_packed_1_v3 * (double)P[i_1 + 2][c];
                        Q_7_v0 += M_packed_1_v0 * (double)P[i_1 + 3][c];
                        Q_7_v1 += M_packed_1_v1 * (double)P[i_1 + 3][c];
                        Q_7_v2 += M_packed_1_v2 * (double)P[i_1 + 3][c];
                        Q_7_v3 += M_packed_1_v3 * (double)P[i_1 + 3][c];
                        Q_9_v0 += M_packed_1_v0 * (double)P[i_1 + 4][c];
                        Q_9_v1 += M_packed_1_v1 * (double)P[i_1 + 4][c];
                        Q_9_v2 += M_packed_1_v2 * (double)P[i_1 + 4][c];
                        Q_9_v3 += M_packed_1_v3 * (double)P[i_1 + 4][c];
                        Q_11_v0 += M_packed_1_v0 * (double)P[i_1 + 5][c];
                        Q_11_v1 += M_packed_1_v1 * (double)P[i_1 + 5][c];
                        Q_11_v2 += M_packed_1_v2 * (double)P[i_1 + 5][c];
                        Q_11_v3 += M_packed_1_v3 * (double)P[i_1 + 5][c];
                      }
                      POLYLOOP_STORE(polyloop_f64, Q[i_1][r]) = Q_0_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1][r + POLYLOOP_LANES(double)]) = Q_0_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1][r + 2 * POLYLOOP_LANES(double)]) = Q_0_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1][r + 3 * POLYLOOP_LANES(double)]) = Q_0_v3;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 1][r]) = Q_3_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 1][r + POLYLOOP_LANES(double)]) = Q_3_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 1][r + 2 * POLYLOOP_LANES(double)]) = Q_3_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 1][r + 3 * POLYLOOP_LANES(double)]) = Q_3_v3;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 2][r]) = Q_5_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 2][r + POLYLOOP_LANES(double)]) = Q_5_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 2][r + 2 * POLYLOOP_LANES(double)]) = Q_5_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 2][r + 3 * POLYLOOP_LANES(double)]) = Q_5_v3;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 3][r]) = Q_7_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 3][r + POLYLOOP_LANES(double)]) = Q_7_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 3][r + 2 * POLYLOOP_LANES(double)]) = Q_7_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 3][r + 3 * POLYLOOP_LANES(double)]) = Q_7_v3;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 4][r]) = Q_9_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 4][r + POLYLOOP_LANES(double)]) = Q_9_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 4][r + 2 * POLYLOOP_LANES(double)]) = Q_9_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 4][r + 3 * POLYLOOP_LANES(double)]) = Q_9_v3;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 5][r]) = Q_11_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 5][r + POLYLOOP_LANES(double)]) = Q_11_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 5][r + 2 * POLYLOOP_LANES(double)]) = Q_11_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 5][r + 3 * POLYLOOP_LANES(double)]) = Q_11_v3;
                    }
                  }
                  r_from += 4 * POLYLOOP_LANES(double);
                }
                while (r_to - r_from >= POLYLOOP_LANES(double)) {
                  {
                    const long r = r_from;
                    const long c_end = POLYLOOP_MIN(d, c_tile + 256);
                    if (c_tile < c_end) {
                      polyloop_f64 Q_0_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1][r]);
                      polyloop_f64 Q_3_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 1][r]);
                      polyloop_f64 Q_5_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 2][r]);
                      polyloop_f64 Q_7_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 3][r]);
                      polyloop_f64 Q_9_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 4][r]);
                      polyloop_f64 Q_11_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i_1 + 5][r]);
                      for (long c = c_tile; c < c_end; c++) {
                        const polyloop_f64 M_packed_1_v0 = POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r - r_tile)]);
                        Q_0_v0 += M_packed_1_v0 * (double)P[i_1][c];
                        Q_3_v0 += M_packed_1_v0 * (double)P[i_1 + 1][c];
                        Q_5_v0 += M_packed_1_v0 * (double)P[i_1 + 2][c];
                        Q_7_v0 += M_packed_1_v0 * (double)P[i_1 + 3][c];
                        Q_9_v0 += M_packed_1_v0 * (double)P[i_1 + 4][c];
                        Q_11_v0 += M_packed_1_v0 * (double)P[i_1 + 5][c];
                      }
                      POLYLOOP_STORE(polyloop_f64, Q[i_1][r]) = Q_0_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 1][r]) = Q_3_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 2][r]) = Q_5_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 3][r]) = Q_7_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 4][r]) = Q_9_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i_1 + 5][r]) = Q_11_v0;
                    }
                  }
                  r_from += POLYLOOP_LANES(double);
                }
                for (long r = r_from; r < POLYLOOP_MIN(d, r_tile + 16); r++) {
                  const long c_end = POLYLOOP_MIN(d, c_tile + 256);
                  if (c_tile < c_end) {
                    double Q_0 = Q[i_1][r];
                    double Q_3 = Q[i_1 + 1][r];
                    double Q_5 = Q[i_1 + 2][r];
                    double Q_7 = Q[i_1 + 3][r];
                    double Q_9 = Q[i_1 + 4][r];
                    double Q_11 = Q[i_1 + 5][r];
                    for (long c = c_tile; c < c_end; c++) {
                      const double M_packed_1 = POLYLOOP_ALONE(M_packed[(r_tile / 16 * d + c) * 16 + (r - r_tile)]);
                      Q_0 += M_packed_1 * POLYLOOP_ALONE(P[i_1][c]);
                      Q_3 += M_packed_1 * POLYLOOP_ALONE(P[i_1 + 1][c]);
                      Q_5 += M_packed_1 * POLYLOOP_ALONE(P[i_1 + 2][c]);
                      Q_7 += M_packed_1 * POLYLOOP_ALONE(P[i_1 + 3][c]);
                      Q_9 += M_packed_1 * POLYLOOP_ALONE(P[i_1 + 4][c]);
                      Q_11 += M_packed_1 * POLYLOOP_ALONE(P[i_1 + 5][c]);
                    }
                    Q[i_1][r] = Q_0;
                    Q[i_1 + 1][r] = Q_3;
                    Q[i_1 + 2][r] = Q_5;
                    Q[i_1 + 3][r] = Q_7;
                    Q[i_1 + 4][r] = Q_9;
                    Q[i_1 + 5][r] = Q_11;
                  }
                }
              }
            }
            for (long i = n - n % 6; i < POLYLOOP_MIN(n, i_tile + 48); i++) {
              typedef double polyloop_f64 POLYLOOP_VECTOR(double);
              {
                long r_from = r_tile;
                const long r_to = r_from < POLYLOOP_MIN(d, r_tile + 16) ? POLYLOOP_MIN(d, r_tile + 16) : r_from;
                while (r_to - r_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long r = r_from;
                    const long c_end = POLYLOOP_MIN(d, c_tile + 256);
                    if (c_tile < c_end) {
                      polyloop_f64 Q_0_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i][r]);
                      polyloop_f64 Q_0_v1 = POLYLOOP_LOAD(polyloop_f64, Q[i][r + POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_0_v2 = POLYLOOP_LOAD(polyloop_f64, Q[i][r + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 Q_0_v3 = POLYLOOP_LOAD(polyloop_f64, Q[i][r + 3 * POLYLOOP_LANES(double)]);
                      for (long c = c_tile; c < c_end; c++) {
                        Q_0_v0 += POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r - r_tile)]) * (double)P[i][c];
                        Q_0_v1 += POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r + POLYLOOP_LANES(double) - r_tile)]) * (double)P[i][c];
                        Q_0_v2 += POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r + 2 * POLYLOOP_LANES(double) - r_tile)]) * (double)P[i][c];
                        Q_0_v3 += POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r + 3 * POLYLOOP_LANES(double) - r_tile)]) * (double)P[i][c];
                      }
                      POLYLOOP_STORE(polyloop_f64, Q[i][r]) = Q_0_v0;
                      POLYLOOP_STORE(polyloop_f64, Q[i][r + POLYLOOP_LANES(double)]) = Q_0_v1;
                      POLYLOOP_STORE(polyloop_f64, Q[i][r + 2 * POLYLOOP_LANES(double)]) = Q_0_v2;
                      POLYLOOP_STORE(polyloop_f64, Q[i][r + 3 * POLYLOOP_LANES(double)]) = Q_0_v3;
                    }
                  }
                  r_from += 4 * POLYLOOP_LANES(double);
                }
                while (r_to - r_from >= POLYLOOP_LANES(double)) {
                  {
                    const long r = r_from;
                    const long c_end = POLYLOOP_MIN(d, c_tile + 256);
                    if (c_tile < c_end) {
                      polyloop_f64 Q_0_v0 = POLYLOOP_LOAD(polyloop_f64, Q[i][r]);
                      for (long c = c_tile; c < c_end; c++)
                        Q_0_v0 += POLYLOOP_LOAD(polyloop_f64, M_packed[(r_tile / 16 * d + c) * 16 + (r - r_tile)]) * (double)P[i][c];
                      POLYLOOP_STORE(polyloop_f64, Q[i][r]) = Q_0_v0;
                    }
                  }
                  r_from += POLYLOOP_LANES(double);
                }
                for (long r = r_from; r < POLYLOOP_MIN(d, r_tile + 16); r++) {
                  const long c_end = POLYLOOP_MIN(d, c_tile + 256);
                  if (c_tile < c_end) {
                    double Q_0 = Q[i][r];
                    for (long c = c_tile; c < c_end; c++)
                      Q_0 += M_packed[(r_tile / 16 * d + c) * 16 + (r - r_tile)] * P[i][c];
                    Q[i][r] = Q_0;
                  }
                }
              }
            }
          }
      __builtin_free(M_packed);
    } else {
      __builtin_free(M_packed);
      for (int i = 0; i < n; i++)
        for (int r = 0; r < d; r++)
          for (int c = 0; c < d; c++)
            Q[i][r] += M[r][c] * P[i][c];
    }
  /* polyloop: end */ }
}
