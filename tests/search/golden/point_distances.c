// interchange: Interchanged: ordered the loops as i, k, j
// vectorize: Vectorized: j runs in vectors
// pack: Packed: loop j reads Q from a transposed copy
// tile: Tiled: tiled i, k, j by 64 x 64 x 1024
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.152e+10 to 1.226e+09
// if-long: Guarded: runs only if i x j x k has 4096 iterations
// if-long: Guarded: runs only if j has 8 iterations
// if-long: Guarded: runs only if i has 12 iterations
// Skinny matrices: squared distances between points in few dimensions.
void point_distances(int n, int m, int d, float D[restrict n][m], const float P[restrict n][d],
                     const float Q[restrict m][d]) {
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
    const int safe = POLYLOOP_IS((int long i n j m k d D P Q float), "(int long i n j m k d D P Q float)") &&
        POLYLOOP_TYPE(n, int) && POLYLOOP_TYPE(m, int) && POLYLOOP_TYPE(d, int) &&
        POLYLOOP_TYPE(D, float (*__restrict)[m]) &&
        POLYLOOP_TYPE(P, const float (*__restrict)[d]) &&
        POLYLOOP_TYPE(Q, const float (*__restrict)[d]) &&
        POLYLOOP_PAYS((double)(long)n * (double)(long)m * (double)(long)d >= 4096.0 && (long)m >= 8 && (long)n >= 12);
    __extension__ const __auto_type Q_packed = safe ? (float *)__builtin_calloc((unsigned long)(long)(d >= 2 && m >= 1 && n >= 1 ? d : 1), (unsigned long)(long)(d >= 1 && m >= 2 && n >= 1 ? m : 1) * 4) : (float *)0;
    if (Q_packed) {
      if (n >= 1) {
        for (long Q_row = 0; Q_row < m; Q_row++) {
          POLYLOOP_INDEPENDENT
          for (long Q_column = 0; Q_column < d; Q_column++)
            Q_packed[Q_column * m + Q_row] = Q[Q_row][Q_column];
        }
      }
      for (long i_tile = 0; i_tile < n; i_tile += 64)
        for (long k_tile = 0; k_tile < d; k_tile += 64)
          for (long j_tile = 0; j_tile < m; j_tile += 1024) {
            for (long i_1 = i_tile; i_1 < POLYLOOP_MIN(n - 3, i_tile + 64); i_1 += 4) {
              for (long k_1 = k_tile; k_1 < POLYLOOP_MIN(d - 3, k_tile + 64); k_1 += 4) {
                const long j_end = POLYLOOP_MIN(m, j_tile + 1024);
                if (j_tile < j_end) {
                  const float P_1 = P[i_1][k_1];
                  const float P_3 = P[i_1][k_1 + 1];
                  const float P_5 = P[i_1][k_1 + 2];
                  const float P_7 = P[i_1][k_1 + 3];
                  const float P_10 = P[i_1 + 1][k_1];
                  const float P_11 = P[i_1 + 1][k_1 + 1];
                  const float P_12 = P[i_1 + 1][k_1 + 2];
                  const float P_13 = P[i_1 + 1][k_1 + 3];
                  const float P_15 = P[i_1 + 2][k_1];
                  const float P_16 = P[i_1 + 2][k_1 + 1];
                  const float P_17 = P[i_1 + 2][k_1 + 2];
                  const float P_18 = P[i_1 + 2][k_1 + 3];
                  const float P_20 = P[i_1 + 3][k_1];
                  const float P_21 = P[i_1 + 3][k_1 + 1];
                  const float P_22 = P[i_1 + 3][k_1 + 2];
                  const float P_23 = P[i_1 + 3][k_1 + 3];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        polyloop_f32 D_0_v0 = POLYLOOP_LOAD(polyloop_f32, D[i_1][j]);
                        const polyloop_f32 Q_packed_2_v0 = POLYLOOP_LOAD(polyloop_f32, Q_packed[k_1 * m + j]);
                        const polyloop_f32 Q_packed_4_v0 = POLYLOOP_LOAD(polyloop_f32, Q_packed[(k_1 + 1) * m + j]);
                        const polyloop_f32 Q_packed_6_v0 = POLYLOOP_LOAD(polyloop_f32, Q_packed[(k_1 + 2) * m + j]);
                        const polyloop_f32 Q_packed_8_v0 = POLYLOOP_LOAD(polyloop_f32, Q_packed[(k_1 + 3) * m + j]);
                        polyloop_f32 D_9_v0 = POLYLOOP_LOAD(polyloop_f32, D[i_1 + 1][j]);
                        polyloop_f32 D_14_v0 = POLYLOOP_LOAD(polyloop_f32, D[i_1 + 2][j]);
                        polyloop_f32 D_19_v0 = POLYLOOP_LOAD(polyloop_f32, D[i_1 + 3][j]);
                        D_0_v0 += ((float)P_1 - Q_packed_2_v0) * ((float)P_1 - Q_packed_2_v0);
                        D_0_v0 += ((float)P_3 - Q_packed_4_v0) * ((float)P_3 - Q_packed_4_v0);
                        D_0_v0 += ((float)P_5 - Q_packed_6_v0) * ((float)P_5 - Q_packed_6_v0);
                        D_0_v0 += ((float)P_7 - Q_packed_8_v0) * ((float)P_7 - Q_packed_8_v0);
                        D_9_v0 += ((float)P_10 - Q_packed_2_v0) * ((float)P_10 - Q_packed_2_v0);
                        D_9_v0 += ((float)P_11 - Q_packed_4_v0) * ((float)P_11 - Q_packed_4_v0);
                        D_9_v0 += ((float)P_12 - Q_packed_6_v0) * ((float)P_12 - Q_packed_6_v0);
                        D_9_v0 += ((float)P_13 - Q_packed_8_v0) * ((float)P_13 - Q_packed_8_v0);
                        D_14_v0 += ((float)P_15 - Q_packed_2_v0) * ((float)P_15 - Q_packed_2_v0);
                        D_14_v0 += ((float)P_16 - Q_packed_4_v0) * ((float)P_16 - Q_packed_4_v0);
                        D_14_v0 += ((float)P_17 - Q_packed_6_v0) * ((float)P_17 - Q_packed_6_v0);
                        D_14_v0 += ((float)P_18 - Q_packed_8_v0) * ((float)P_18 - Q_packed_8_v0);
                        D_19_v0 += ((float)P_20 - Q_packed_2_v0) * ((float)P_20 - Q_packed_2_v0);
                        D_19_v0 += ((float)P_21 - Q_packed_4_v0) * ((float)P_21 - Q_packed_4_v0);
                        D_19_v0 += ((float)P_22 - Q_packed_6_v0) * ((float)P_22 - Q_packed_6_v0);
                        D_19_v0 += ((float)P_23 - Q_packed_8_v0) * ((float)P_23 - Q_packed_8_v0);
                        POLYLOOP_STORE(polyloop_f32, D[i_1][j]) = D_0_v0;
                        POLYLOOP_STORE(polyloop_f32, D[i_1 + 1][j]) = D_9_v0;
                        POLYLOOP_STORE(polyloop_f32, D[i_1 + 2][j]) = D_14_v0;
                        POLYLOOP_STORE(polyloop_f32, D[i_1 + 3][j]) = D_19_v0;
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < j_end; j++) {
                      float D_0 = D[i_1][j];
                      const float Q_packed_2 = Q_packed[k_1 * m + j];
                      const float Q_packed_4 = Q_packed[(k_1 + 1) * m + j];
                      const float Q_packed_6 = Q_packed[(k_1 + 2) * m + j];
                      const float Q_packed_8 = Q_packed[(k_1 + 3) * m + j];
                      float D_9 = D[i_1 + 1][j];
                      float D_14 = D[i_1 + 2][j];
                      float D_19 = D[i_1 + 3][j];
                      D_0 += (P_1 - Q_packed_2) * (P_1 - Q_packed_2);
                      D_0 += (P_3 - Q_packed_4) * (P_3 - Q_packed_4);
                      D_0 += (P_5 - Q_packed_6) * (P_5 - Q_packed_6);
                      D_0 += (P_7 - Q_packed_8) * (P_7 - Q_packed_8);
                      D_9 += (P_10 - Q_packed_2) * (P_10 - Q_packed_2);
                      D_9 += (P_11 - Q_packed_4) * (P_11 - Q_packed_4);
                      D_9 += (P_12 - Q_packed_6) * (P_12 - Q_packed_6);
                      D_9 += (P_13 - Q_packed_8) * (P_13 - Q_packed_8);
                      D_14 += (P_15 - Q_packed_2) * (P_15 - Q_packed_2);
                      D_14 += (P_16 - Q_packed_4) * (P_16 - Q_packed_4);
                      D_14 += (P_17 - Q_packed_6) * (P_17 - Q_packed_6);
                      D_14 += (P_18 - Q_packed_8) * (P_18 - Q_packed_8);
                      D_19 += (P_20 - Q_packed_2) * (P_20 - Q_packed_2);
                      D_19 += (P_21 - Q_packed_4) * (P_21 - Q_packed_4);
                      D_19 += (P_22 - Q_packed_6) * (P_22 - Q_packed_6);
                      D_19 += (P_23 - Q_packed_8) * (P_23 - Q_packed_8);
                      D[i_1][j] = D_0;
                      D[i_1 + 1][j] = D_9;
                      D[i_1 + 2][j] = D_14;
                      D[i_1 + 3][j] = D_19;
                    }
                  }
                }
              }
              for (long k = d - d % 4; k < POLYLOOP_MIN(d, k_tile + 64); k++) {
                const long j_end = POLYLOOP_MIN(m, j_tile + 1024);
                if (j_tile < j_end) {
                  const float P_1 = P[i_1][k];
                  const float P_4 = P[i_1 + 1][k];
                  const float P_6 = P[i_1 + 2][k];
                  const float P_8 = P[i_1 + 3][k];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        const polyloop_f32 Q_packed_2_v0 = POLYLOOP_LOAD(polyloop_f32, Q_packed[k * m + j]);
                        POLYLOOP_STORE(polyloop_f32, D[i_1][j]) = POLYLOOP_LOAD(polyloop_f32, D[i_1][j]) + ((float)P_1 - Q_packed_2_v0) * ((float)P_1 - Q_packed_2_v0);
                        POLYLOOP_STORE(polyloop_f32, D[i_1 + 1][j]) = POLYLOOP_LOAD(polyloop_f32, D[i_1 + 1][j]) + ((float)P_4 - Q_packed_2_v0) * ((float)P_4 - Q_packed_2_v0);
                        POLYLOOP_STORE(polyloop_f32, D[i_1 + 2][j]) = POLYLOOP_LOAD(polyloop_f32, D[i_1 + 2][j]) + ((float)P_6 - Q_packed_2_v0) * ((float)P_6 - Q_packed_2_v0);
                        POLYLOOP_STORE(polyloop_f32, D[i_1 + 3][j]) = POLYLOOP_LOAD(polyloop_f32, D[i_1 + 3][j]) + ((float)P_8 - Q_packed_2_v0) * ((float)P_8 - Q_packed_2_v0);
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < j_end; j++) {
                      const float Q_packed_2 = Q_packed[k * m + j];
                      D[i_1][j] += (P_1 - Q_packed_2) * (P_1 - Q_packed_2);
                      D[i_1 + 1][j] += (P_4 - Q_packed_2) * (P_4 - Q_packed_2);
                      D[i_1 + 2][j] += (P_6 - Q_packed_2) * (P_6 - Q_packed_2);
                      D[i_1 + 3][j] += (P_8 - Q_packed_2) * (P_8 - Q_packed_2);
                    }
                  }
                }
              }
            }
            for (long i = n - n % 4; i < POLYLOOP_MIN(n, i_tile + 64); i++)
              for (long k = k_tile; k < POLYLOOP_MIN(d, k_tile + 64); k++) {
                const long j_end = POLYLOOP_MIN(m, j_tile + 1024);
                if (j_tile < j_end) {
                  const float P_1 = P[i][k];
                  typedef float polyloop_f32 POLYLOOP_VECTOR(float);
                  {
                    long j_from = j_tile;
                    const long j_to = j_from < j_end ? j_end : j_from;
                    while (j_to - j_from >= POLYLOOP_LANES(float)) {
                      {
                        const long j = j_from;
                        POLYLOOP_STORE(polyloop_f32, D[i][j]) = POLYLOOP_LOAD(polyloop_f32, D[i][j]) + ((float)P_1 - POLYLOOP_LOAD(polyloop_f32, Q_packed[k * m + j])) * ((float)P_1 - POLYLOOP_LOAD(polyloop_f32, Q_packed[k * m + j]));
                      }
                      j_from += POLYLOOP_LANES(float);
                    }
                    for (long j = j_from; j < j_end; j++)
                      D[i][j] += (P_1 - Q_packed[k * m + j]) * (P_1 - Q_packed[k * m + j]);
                  }
                }
              }
          }
      __builtin_free(Q_packed);
    } else {
      __builtin_free(Q_packed);
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int k = 0; k < d; k++)
            D[i][j] += (P[i][k] - Q[j][k]) * (P[i][k] - Q[j][k]);
    }
  /* polyloop: end */ }
}
