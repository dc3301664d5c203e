// vectorize: Vectorized: b runs in vectors
// pack: Packed: loop b reads X from panels
// pack: Packed: loop a reads X from panels
// tile: Tiled: tiled a, b, i by 48 x 16 x 256
// unroll-and-jam: PartialUnrolled: unrolled a by 6, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 1.699e+11 to 1.27e+09
// if-long: Guarded: runs only if a x b x i has 4096 iterations
// if-long: Guarded: runs only if b has 8 iterations
// if-long: Guarded: runs only if b has 12 iterations
// if-long: Guarded: runs only if a has 12 iterations
// Skinny matrices: transpose(X) X for many rows and few columns.
void skinny_gram(int n, int d, double G[restrict d][d], const double X[restrict n][d]) {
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
    const int safe = POLYLOOP_IS((int long a d b i n G X double), "(int long a d b i n G X double)") &&
        POLYLOOP_TYPE(d, int) && POLYLOOP_TYPE(n, int) &&
        POLYLOOP_TYPE(G, double (*__restrict)[d]) &&
        POLYLOOP_TYPE(X, const double (*__restrict)[d]) &&
        POLYLOOP_PAYS((double)(long)d * (double)(long)d * (double)(long)n >= 4096.0 && (long)d >= 8 && (long)d >= 12 && (long)d >= 12);
    __extension__ const __auto_type X_packed = safe ? (double *)__builtin_calloc((unsigned long)(long)(n >= 2 && d >= 1 ? n : 1), (unsigned long)(n >= 1 && d >= 1 ? d - ((long)d - 1) % 16 + 15 : 1) * 8) : (double *)0;
    __extension__ const __auto_type X_packed_1 = safe ? (double *)__builtin_calloc((unsigned long)(long)(n >= 2 && d >= 1 ? n : 1), (unsigned long)(n >= 1 && d >= 1 ? d - ((long)d - 1) % 6 + 5 : 1) * 8) : (double *)0;
    if (X_packed && X_packed_1) {
      for (long X_row = 0; X_row < n; X_row++) {
        POLYLOOP_INDEPENDENT
        for (long X_column = 0; X_column < d; X_column++)
          X_packed[(X_column / 16 * n + X_row) * 16 + X_column % 16] = X[X_row][X_column];
      }
      for (long X_row = 0; X_row < n; X_row++) {
        POLYLOOP_INDEPENDENT
        for (long X_column = 0; X_column < d; X_column++)
          X_packed_1[(X_column / 6 * n + X_row) * 6 + X_column % 6] = X[X_row][X_column];
      }
      for (long i_tile = 0; i_tile < n; i_tile += 256)
        for (long a_tile = 0; a_tile < d; a_tile += 48)
          for (long b_tile = 0; b_tile < d; b_tile += 16) {
            for (long a_1 = a_tile; a_1 < POLYLOOP_MIN(d - 5, a_tile + 48); a_1 += 6) {
              typedef double polyloop_f64 POLYLOOP_VECTOR(double);
              {
                long b_from = b_tile;
                const long b_to = b_from < POLYLOOP_MIN(d, b_tile + 16) ? POLYLOOP_MIN(d, b_tile + 16) : b_from;
                while (b_to - b_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long b = b_from;
                    const long i_end = POLYLOOP_MIN(n, i_tile + 256);
                    if (i_tile < i_end) {
                      polyloop_f64 G_0_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1][b]);
                      polyloop_f64 G_0_v1 = POLYLOOP_LOAD(polyloop_f64, G[a_1][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_0_v2 = POLYLOOP_LOAD(polyloop_f64, G[a_1][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_0_v3 = POLYLOOP_LOAD(polyloop_f64, G[a_1][b + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_3_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 1][b]);
                      polyloop_f64 G_3_v1 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 1][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_3_v2 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 1][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_3_v3 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 1][b + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_5_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 2][b]);
                      polyloop_f64 G_5_v1 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 2][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_5_v2 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 2][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_5_v3 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 2][b + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_7_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 3][b]);
                      polyloop_f64 G_7_v1 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 3][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_7_v2 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 3][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_7_v3 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 3][b + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_9_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 4][b]);
                      polyloop_f64 G_9_v1 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 4][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_9_v2 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 4][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_9_v3 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 4][b + 3 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_11_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 5][b]);
                      polyloop_f64 G_11_v1 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 5][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_11_v2 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 5][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_11_v3 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 5][b + 3 * POLYLOOP_LANES(double)]);
                      for (long i = i_tile; i < i_end; i++) {
                        const polyloop_f64 X_packed_2_v0 = POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b - b_tile)]);
                        const polyloop_f64 X_packed_2_v1 = POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b + POLYLOOP_LANES(double) - b_tile)]);
                        const polyloop_f64 X_packed_2_v2 = POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b + 2 * POLYLOOP_LANES(double) - b_tile)]);
                        const polyloop_f64 X_packed_2_v3 = POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b + 3 * POLYLOOP_LANES(double) - b_tile)]);
                        G_0_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 0] * X_packed_2_v0;
                        G_0_v1 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 0] * X_packed_2_v1;
                        G_0_v2 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 0] * X_packed_2_v2;
                        G_0_v3 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 0] * X_packed_2_v3;
                        G_3_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 1] * X_packed_2_v0;
                        G_3_v1 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 1] * X_packed_2_v1;
                        G_3_v2 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 1] * X_packed_2_v2;
                        G_3_v3 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 1] * X_packed_2_v3;
                        G_5_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 2] * X_packed_2_v0;
                        G_5_v1 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 2] * X_packed_2_v1;
                        G_5_v2 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 2] * X_packed_2_v2;
                        G_5_v3 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 2] * X_packed_2_v3;
                        G_7_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 3] * X_packed_2_v0;
                        G_7_v1 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 3] * X_packed_2_v1;
                        G_7_v2 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 3] * X_packed_2_v2;
                        G_7_v3 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 3] * X_packed_2_v3;
                        G_9_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 4] * X_packed_2_v0;
                        G_9_v1 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 4] * X_packed_2_v1;
                        G_9_v2 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 4] * X_packed_2_v2;
                        G_9_v3 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 4] * X_packed_2_v3;
                        G_11_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 5] * X_packed_2_v0;
                        G_11_v1 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 5] * X_packed_2_v1;
                        G_11_v2 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 5] * X_packed_2_v2;
                        G_11_v3 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 5] * X_packed_2_v3;
                      }
                      POLYLOOP_STORE(polyloop_f64, G[a_1][b]) = G_0_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1][b + POLYLOOP_LANES(double)]) = G_0_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a_1][b + 2 * POLYLOOP_LANES(double)]) = G_0_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a_1][b + 3 * POLYLOOP_LANES(double)]) = G_0_v3;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 1][b]) = G_3_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 1][b + POLYLOOP_LANES(double)]) = G_3_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 1][b + 2 * POLYLOOP_LANES(double)]) = G_3_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 1][b + 3 * POLYLOOP_LANES(double)]) = G_3_v3;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 2][b]) = G_5_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 2][b + POLYLOOP_LANES(double)]) = G_5_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 2][b + 2 * POLYLOOP_LANES(double)]) = G_5_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 2][b + 3 * POLYLOOP_LANES(double)]) = G_5_v3;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 3][b]) = G_7_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 3][b + POLYLOOP_LANES(double)]) = G_7_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 3][b + 2 * POLYLOOP_LANES(double)]) = G_7_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 3][b + 3 * POLYLOOP_LANES(double)]) = G_7_v3;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 4][b]) = G_9_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 4][b + POLYLOOP_LANES(double)]) = G_9_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 4][b + 2 * POLYLOOP_LANES(double)]) = G_9_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 4][b + 3 * POLYLOOP_LANES(double)]) = G_9_v3;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 5][b]) = G_11_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 5][b + POLYLOOP_LANES(double)]) = G_11_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 5][b + 2 * POLYLOOP_LANES(double)]) = G_11_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 5][b + 3 * POLYLOOP_LANES(double)]) = G_11_v3;
                    }
                  }
                  b_from += 4 * POLYLOOP_LANES(double);
                }
                while (b_to - b_from >= POLYLOOP_LANES(double)) {
                  {
                    const long b = b_from;
                    const long i_end = POLYLOOP_MIN(n, i_tile + 256);
                    if (i_tile < i_end) {
                      polyloop_f64 G_0_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1][b]);
                      polyloop_f64 G_3_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 1][b]);
                      polyloop_f64 G_5_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 2][b]);
                      polyloop_f64 G_7_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 3][b]);
                      polyloop_f64 G_9_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 4][b]);
                      polyloop_f64 G_11_v0 = POLYLOOP_LOAD(polyloop_f64, G[a_1 + 5][b]);
                      for (long i = i_tile; i < i_end; i++) {
                        const polyloop_f64 X_packed_2_v0 = POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b - b_tile)]);
                        G_0_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 0] * X_packed_2_v0;
                        G_3_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 1] * X_packed_2_v0;
                        G_5_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 2] * X_packed_2_v0;
                        G_7_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 3] * X_packed_2_v0;
                        G_9_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 4] * X_packed_2_v0;
                        G_11_v0 += (double)X_packed_1[(a_1 / 6 * n + i) * 6 + 5] * X_packed_2_v0;
                      }
                      POLYLOOP_STORE(polyloop_f64, G[a_1][b]) = G_0_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 1][b]) = G_3_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 2][b]) = G_5_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 3][b]) = G_7_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 4][b]) = G_9_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a_1 + 5][b]) = G_11_v0;
                    }
                  }
                  b_from += POLYLOOP_LANES(double);
                }
                for (long b = b_from; b < POLYLOOP_MIN(d, b_tile + 16); b++) {
                  const long i_end = POLYLOOP_MIN(n, i_tile + 256);
                  if (i_tile < i_end) {
                    double G_0 = G[a_1][b];
                    double G_3 = G[a_1 + 1][b];
                    double G_5 = G[a_1 + 2][b];
                    double G_7 = G[a_1 + 3][b];
                    double G_9 = G[a_1 + 4][b];
                    double G_11 = G[a_1 + 5][b];
                    for (long i = i_tile; i < i_end; i++) {
                      const double X_packed_2 = X_packed[(b_tile / 16 * n + i) * 16 + (b - b_tile)];
                      G_0 += X_packed_1[(a_1 / 6 * n + i) * 6 + 0] * X_packed_2;
                      G_3 += X_packed_1[(a_1 / 6 * n + i) * 6 + 1] * X_packed_2;
                      G_5 += X_packed_1[(a_1 / 6 * n + i) * 6 + 2] * X_packed_2;
                      G_7 += X_packed_1[(a_1 / 6 * n + i) * 6 + 3] * X_packed_2;
                      G_9 += X_packed_1[(a_1 / 6 * n + i) * 6 + 4] * X_packed_2;
                      G_11 += X_packed_1[(a_1 / 6 * n + i) * 6 + 5] * X_packed_2;
                    }
                    G[a_1][b] = G_0;
                    G[a_1 + 1][b] = G_3;
                    G[a_1 + 2][b] = G_5;
                    G[a_1 + 3][b] = G_7;
                    G[a_1 + 4][b] = G_9;
                    G[a_1 + 5][b] = G_11;
                  }
                }
              }
            }
            for (long a = d - d % 6; a < POLYLOOP_MIN(d, a_tile + 48); a++) {
              typedef double polyloop_f64 POLYLOOP_VECTOR(double);
              {
                long b_from = b_tile;
                const long b_to = b_from < POLYLOOP_MIN(d, b_tile + 16) ? POLYLOOP_MIN(d, b_tile + 16) : b_from;
                while (b_to - b_from >= 4 * POLYLOOP_LANES(double)) {
                  {
                    const long b = b_from;
                    const long i_end = POLYLOOP_MIN(n, i_tile + 256);
                    if (i_tile < i_end) {
                      polyloop_f64 G_0_v0 = POLYLOOP_LOAD(polyloop_f64, G[a][b]);
                      polyloop_f64 G_0_v1 = POLYLOOP_LOAD(polyloop_f64, G[a][b + POLYLOOP_LANES(double)]);
                      polyloop_f64 G_0_v2 = POLYLOOP_LOAD(polyloop_f64, G[a][b + 2 * POLYLOOP_LANES(double)]);
                      polyloop_f64 G_0_v3 = POLYLOOP_LOAD(polyloop_f64, G[a][b + 3 * POLYLOOP_LANES(double)]);
                      for (long i = i_tile; i < i_end; i++) {
                        G_0_v0 += (double)X_packed_1[(a / 6 * n + i) * 6 + a % 6] * POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b - b_tile)]);
                        G_0_v1 += (double)X_packed_1[(a / 6 * n + i) * 6 + a % 6] * POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b + POLYLOOP_LANES(double) - b_tile)]);
                        G_0_v2 += (double)X_packed_1[(a / 6 * n + i) * 6 + a % 6] * POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b + 2 * POLYLOOP_LANES(double) - b_tile)]);
                        G_0_v3 += (double)X_packed_1[(a / 6 * n + i) * 6 + a % 6] * POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b + 3 * POLYLOOP_LANES(double) - b_tile)]);
                      }
                      POLYLOOP_STORE(polyloop_f64, G[a][b]) = G_0_v0;
                      POLYLOOP_STORE(polyloop_f64, G[a][b + POLYLOOP_LANES(double)]) = G_0_v1;
                      POLYLOOP_STORE(polyloop_f64, G[a][b + 2 * POLYLOOP_LANES(double)]) = G_0_v2;
                      POLYLOOP_STORE(polyloop_f64, G[a][b + 3 * POLYLOOP_LANES(double)]) = G_0_v3;
                    }
                  }
                  b_from += 4 * POLYLOOP_LANES(double);
                }
                while (b_to - b_from >= POLYLOOP_LANES(double)) {
                  {
                    const long b = b_from;
                    const long i_end = POLYLOOP_MIN(n, i_tile + 256);
                    if (i_tile < i_end) {
                      polyloop_f64 G_0_v0 = POLYLOOP_LOAD(polyloop_f64, G[a][b]);
                      for (long i = i_tile; i < i_end; i++)
                        G_0_v0 += (double)X_packed_1[(a / 6 * n + i) * 6 + a % 6] * POLYLOOP_LOAD(polyloop_f64, X_packed[(b_tile / 16 * n + i) * 16 + (b - b_tile)]);
                      POLYLOOP_STORE(polyloop_f64, G[a][b]) = G_0_v0;
                    }
                  }
                  b_from += POLYLOOP_LANES(double);
                }
                for (long b = b_from; b < POLYLOOP_MIN(d, b_tile + 16); b++) {
                  const long i_end = POLYLOOP_MIN(n, i_tile + 256);
                  if (i_tile < i_end) {
                    double G_0 = G[a][b];
                    for (long i = i_tile; i < i_end; i++)
                      G_0 += X_packed_1[(a / 6 * n + i) * 6 + a % 6] * X_packed[(b_tile / 16 * n + i) * 16 + (b - b_tile)];
                    G[a][b] = G_0;
                  }
                }
              }
            }
          }
      __builtin_free(X_packed);
      __builtin_free(X_packed_1);
    } else {
      __builtin_free(X_packed);
      __builtin_free(X_packed_1);
      for (int a = 0; a < d; a++)
        for (int b = 0; b < d; b++)
          for (int i = 0; i < n; i++)
            G[a][b] += X[i][a] * X[i][b];
    }
  /* polyloop: end */ }
}
