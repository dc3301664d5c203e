// sink: Sunk: nothing is left between i and k
// vectorize: Vectorized: j runs in vectors
// pack: Packed: loop j reads B from panels
// tile: Tiled: tiled i, j, k by 48 x 32 x 256
// interchange: Interchanged: ordered the loops as k_tile, i_tile, j_tile, i, j, k
// unroll-and-jam: PartialUnrolled: 6 iterations of i at a time
// if-long: Guarded: only from 1728 iterations of i, j, k
// optimize: Optimized: about 25 times as fast, predicted for n=2000
// The (min, +) product, a step of all-pairs shortest paths.
void min_plus(int n, int D[restrict n][n], const int A[restrict n][n], const int B[restrict n][n]) {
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
#define POLYLOOP_SPLAT(vector, value) \
      (__extension__((__typeof__(((vector){0})[0]))(value) - (vector){0}))
#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))
#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))
#if defined(__clang__) && defined(__AVX__)
#define POLYLOOP_WHOLE(value) __extension__({ \
      __auto_type polyloop_whole = (value); \
      __asm__("" : "+v"(polyloop_whole)); \
      polyloop_whole; })
#else
#define POLYLOOP_WHOLE(value) (value)
#endif
#define POLYLOOP_BLEND(vector, mask, a, b) __extension__({ \
      const __auto_type polyloop_mask = (mask); \
      (vector)(((__typeof__(polyloop_mask))(a) & polyloop_mask) | \
               ((__typeof__(polyloop_mask))(b) & ~polyloop_mask)); })
    typedef int polyloop_i32 POLYLOOP_VECTOR(int);
    {
      const int safe = POLYLOOP_IS((int long i n j k through A B D), "(int long i n j k through A B D)") &&
          POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(A, const int (*__restrict)[n]) &&
          POLYLOOP_TYPE(B, const int (*__restrict)[n]) &&
          POLYLOOP_TYPE(D, int (*__restrict)[n]) &&
          POLYLOOP_PAYS((double)(long)n * (double)(long)n * (double)(long)n >= 1728.0);
      __extension__ const __auto_type B_packed = safe ? (int *)__builtin_calloc((unsigned long)(long)POLYLOOP_MAX(1, n), (unsigned long)POLYLOOP_MAX(1, 32 * (((long)n - 1) >> 5) + 32) * 4) : (int *)0;
      if (B_packed) {
        int through = 0;
        for (long B_row = 0; B_row < n; B_row++) {
          POLYLOOP_INDEPENDENT
          for (long B_column = 0; B_column < n; B_column++)
            B_packed[(B_column / 32 * n + B_row) * 32 + B_column % 32] = B[B_row][B_column];
        }
        for (long k_tile = 0; k_tile < n; k_tile += 256)
          for (long i_tile = 0; i_tile < n; i_tile += 48)
            for (long j_tile = 0; j_tile < n; j_tile += 32) {
              for (long i_1 = i_tile; i_1 < POLYLOOP_MIN(n - 5, i_tile + 48); i_1 += 6) {
                long j_from = j_tile;
                const long j_to = j_from < POLYLOOP_MIN(n, j_tile + 32) ? POLYLOOP_MIN(n, j_tile + 32) : j_from;
                while (j_to - j_from >= 4 * POLYLOOP_LANES(int)) {
                  {
                    const long j = j_from;
                    polyloop_i32 through_v0 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    polyloop_i32 through_v1 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    polyloop_i32 through_v2 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    polyloop_i32 through_v3 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    const long k_end = POLYLOOP_MIN(n, k_tile + 256);
                    for (long k = k_tile; k < k_end; k++) {
                      const polyloop_i32 B_packed_1_v0 = POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j - j_tile)]);
                      const polyloop_i32 B_packed_1_v1 = POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j + POLYLOOP_LANES(int) - j_tile)]);
                      const polyloop_i32 B_packed_1_v2 = POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j + 2 * POLYLOOP_LANES(int) - j_tile)]);
                      const polyloop_i32 B_packed_1_v3 = POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j + 3 * POLYLOOP_LANES(int) - j_tile)]);
                      through_v0 = (int)A[i_1][k] + B_packed_1_v0;
                      through_v1 = (int)A[i_1][k] + B_packed_1_v1;
                      through_v2 = (int)A[i_1][k] + B_packed_1_v2;
                      through_v3 = (int)A[i_1][k] + B_packed_1_v3;
                      POLYLOOP_STORE(polyloop_i32, D[i_1][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i_1][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i_1][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i_1][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i_1][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i_1][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i_1][j + 3 * POLYLOOP_LANES(int)])));
                      through_v0 = (int)A[i_1 + 1][k] + B_packed_1_v0;
                      through_v1 = (int)A[i_1 + 1][k] + B_packed_1_v1;
                      through_v2 = (int)A[i_1 + 1][k] + B_packed_1_v2;
                      through_v3 = (int)A[i_1 + 1][k] + B_packed_1_v3;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 1][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 1][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 1][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 1][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j + 3 * POLYLOOP_LANES(int)])));
                      through_v0 = (int)A[i_1 + 2][k] + B_packed_1_v0;
                      through_v1 = (int)A[i_1 + 2][k] + B_packed_1_v1;
                      through_v2 = (int)A[i_1 + 2][k] + B_packed_1_v2;
                      through_v3 = (int)A[i_1 + 2][k] + B_packed_1_v3;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 2][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 2][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 2][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 2][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j + 3 * POLYLOOP_LANES(int)])));
                      through_v0 = (int)A[i_1 + 3][k] + B_packed_1_v0;
                      through_v1 = (int)A[i_1 + 3][k] + B_packed_1_v1;
                      through_v2 = (int)A[i_1 + 3][k] + B_packed_1_v2;
                      through_v3 = (int)A[i_1 + 3][k] + B_packed_1_v3;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 3][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 3][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 3][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 3][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j + 3 * POLYLOOP_LANES(int)])));
                      through_v0 = (int)A[i_1 + 4][k] + B_packed_1_v0;
                      through_v1 = (int)A[i_1 + 4][k] + B_packed_1_v1;
                      through_v2 = (int)A[i_1 + 4][k] + B_packed_1_v2;
                      through_v3 = (int)A[i_1 + 4][k] + B_packed_1_v3;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 4][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 4][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 4][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 4][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j + 3 * POLYLOOP_LANES(int)])));
                      through_v0 = (int)A[i_1 + 5][k] + B_packed_1_v0;
                      through_v1 = (int)A[i_1 + 5][k] + B_packed_1_v1;
                      through_v2 = (int)A[i_1 + 5][k] + B_packed_1_v2;
                      through_v3 = (int)A[i_1 + 5][k] + B_packed_1_v3;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 5][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 5][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 5][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 5][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j + 3 * POLYLOOP_LANES(int)])));
                    }
                  }
                  j_from += 4 * POLYLOOP_LANES(int);
                }
                while (j_to - j_from >= POLYLOOP_LANES(int)) {
                  {
                    const long j = j_from;
                    polyloop_i32 through_v0 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    const long k_end = POLYLOOP_MIN(n, k_tile + 256);
                    for (long k = k_tile; k < k_end; k++) {
                      const polyloop_i32 B_packed_1_v0 = POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j - j_tile)]);
                      through_v0 = (int)A[i_1][k] + B_packed_1_v0;
                      POLYLOOP_STORE(polyloop_i32, D[i_1][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1][j])));
                      through_v0 = (int)A[i_1 + 1][k] + B_packed_1_v0;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 1][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 1][j])));
                      through_v0 = (int)A[i_1 + 2][k] + B_packed_1_v0;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 2][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 2][j])));
                      through_v0 = (int)A[i_1 + 3][k] + B_packed_1_v0;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 3][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 3][j])));
                      through_v0 = (int)A[i_1 + 4][k] + B_packed_1_v0;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 4][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 4][j])));
                      through_v0 = (int)A[i_1 + 5][k] + B_packed_1_v0;
                      POLYLOOP_STORE(polyloop_i32, D[i_1 + 5][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i_1 + 5][j])));
                    }
                  }
                  j_from += POLYLOOP_LANES(int);
                }
                for (long j = j_from; j < POLYLOOP_MIN(n, j_tile + 32); j++) {
                  const long k_end = POLYLOOP_MIN(n, k_tile + 256);
                  for (long k = k_tile; k < k_end; k++) {
                    const int B_packed_1 = B_packed[(j_tile / 32 * n + k) * 32 + (j - j_tile)];
                    through = A[i_1][k] + B_packed_1;
                    D[i_1][j] = through < D[i_1][j] ? through : D[i_1][j];
                    through = A[i_1 + 1][k] + B_packed_1;
                    D[i_1 + 1][j] = through < D[i_1 + 1][j] ? through : D[i_1 + 1][j];
                    through = A[i_1 + 2][k] + B_packed_1;
                    D[i_1 + 2][j] = through < D[i_1 + 2][j] ? through : D[i_1 + 2][j];
                    through = A[i_1 + 3][k] + B_packed_1;
                    D[i_1 + 3][j] = through < D[i_1 + 3][j] ? through : D[i_1 + 3][j];
                    through = A[i_1 + 4][k] + B_packed_1;
                    D[i_1 + 4][j] = through < D[i_1 + 4][j] ? through : D[i_1 + 4][j];
                    through = A[i_1 + 5][k] + B_packed_1;
                    D[i_1 + 5][j] = through < D[i_1 + 5][j] ? through : D[i_1 + 5][j];
                  }
                }
              }
              for (long i = n - n % 6; i < POLYLOOP_MIN(n, i_tile + 48); i++) {
                long j_from = j_tile;
                const long j_to = j_from < POLYLOOP_MIN(n, j_tile + 32) ? POLYLOOP_MIN(n, j_tile + 32) : j_from;
                while (j_to - j_from >= 4 * POLYLOOP_LANES(int)) {
                  {
                    const long j = j_from;
                    polyloop_i32 through_v0 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    polyloop_i32 through_v1 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    polyloop_i32 through_v2 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    polyloop_i32 through_v3 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    const long k_end = POLYLOOP_MIN(n, k_tile + 256);
                    for (long k = k_tile; k < k_end; k++) {
                      through_v0 = (int)A[i][k] + POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j - j_tile)]);
                      through_v1 = (int)A[i][k] + POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j + POLYLOOP_LANES(int) - j_tile)]);
                      through_v2 = (int)A[i][k] + POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j + 2 * POLYLOOP_LANES(int) - j_tile)]);
                      through_v3 = (int)A[i][k] + POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j + 3 * POLYLOOP_LANES(int) - j_tile)]);
                      POLYLOOP_STORE(polyloop_i32, D[i][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i][j])));
                      POLYLOOP_STORE(polyloop_i32, D[i][j + POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v1 < POLYLOOP_LOAD(polyloop_i32, D[i][j + POLYLOOP_LANES(int)]), through_v1, POLYLOOP_LOAD(polyloop_i32, D[i][j + POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i][j + 2 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v2 < POLYLOOP_LOAD(polyloop_i32, D[i][j + 2 * POLYLOOP_LANES(int)]), through_v2, POLYLOOP_LOAD(polyloop_i32, D[i][j + 2 * POLYLOOP_LANES(int)])));
                      POLYLOOP_STORE(polyloop_i32, D[i][j + 3 * POLYLOOP_LANES(int)]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v3 < POLYLOOP_LOAD(polyloop_i32, D[i][j + 3 * POLYLOOP_LANES(int)]), through_v3, POLYLOOP_LOAD(polyloop_i32, D[i][j + 3 * POLYLOOP_LANES(int)])));
                    }
                  }
                  j_from += 4 * POLYLOOP_LANES(int);
                }
                while (j_to - j_from >= POLYLOOP_LANES(int)) {
                  {
                    const long j = j_from;
                    polyloop_i32 through_v0 = POLYLOOP_SPLAT(polyloop_i32, 0);
                    const long k_end = POLYLOOP_MIN(n, k_tile + 256);
                    for (long k = k_tile; k < k_end; k++) {
                      through_v0 = (int)A[i][k] + POLYLOOP_LOAD(polyloop_i32, B_packed[(j_tile / 32 * n + k) * 32 + (j - j_tile)]);
                      POLYLOOP_STORE(polyloop_i32, D[i][j]) = POLYLOOP_WHOLE(POLYLOOP_BLEND(polyloop_i32, through_v0 < POLYLOOP_LOAD(polyloop_i32, D[i][j]), through_v0, POLYLOOP_LOAD(polyloop_i32, D[i][j])));
                    }
                  }
                  j_from += POLYLOOP_LANES(int);
                }
                for (long j = j_from; j < POLYLOOP_MIN(n, j_tile + 32); j++) {
                  const long k_end = POLYLOOP_MIN(n, k_tile + 256);
                  for (long k = k_tile; k < k_end; k++) {
                    through = A[i][k] + B_packed[(j_tile / 32 * n + k) * 32 + (j - j_tile)];
                    D[i][j] = through < D[i][j] ? through : D[i][j];
                  }
                }
              }
            }
        __builtin_free(B_packed);
      } else {
        __builtin_free(B_packed);
        for (int i = 0; i < n; i++)
          for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) {
              int through = A[i][k] + B[k][j];
              D[i][j] = through < D[i][j] ? through : D[i][j];
            }
      }
    }
  /* polyloop: end */ }
}
