// interchange: Interchanged: ordered the loops as i, k, j
// pack: Packed: loop j reads Q from a transposed copy
// unroll-and-jam: PartialUnrolled: unrolled i by 4, and jammed the copies
// unroll-and-jam: PartialUnrolled: unrolled k by 4, and jammed the copies
// optimize: Optimized: [locality] the cost falls from 3.83e+09 to 1.467e+08
// Skinny matrices: squared distances between points in few dimensions.
void point_distances(int n, int m, int d, float D[restrict n][m], const float P[restrict n][d],
                     const float Q[restrict m][d]) {
  { /* polyloop: begin */
#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
#endif
#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))
    __extension__ const __auto_type Q_packed = (float *)__builtin_calloc((unsigned long)(long)(d >= 2 && m >= 1 && n >= 1 ? d : 1), (unsigned long)(long)(d >= 1 && m >= 2 && n >= 1 ? m : 1) * 4);
    if (Q_packed) {
      if (n >= 1) {
        for (long Q_row = 0; Q_row < m; Q_row++) {
          POLYLOOP_INDEPENDENT
          for (long Q_column = 0; Q_column < d; Q_column++)
            Q_packed[Q_column * m + Q_row] = Q[Q_row][Q_column];
        }
      }
      if (d >= 1) {
        for (long i_1 = 0; i_1 < 4 * (n >> 2); i_1 += 4) {
          for (long k_1 = 0; k_1 < 4 * (d / 4); k_1 += 4) {
            if (0 < m) {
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
              POLYLOOP_INDEPENDENT
              for (long j = 0; j < m; j++) {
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
          for (long k = d - d % 4; k < d; k++) {
            if (k >= 0) {
              if (0 < m) {
                const float P_1 = P[i_1][k];
                const float P_4 = P[i_1 + 1][k];
                const float P_6 = P[i_1 + 2][k];
                const float P_8 = P[i_1 + 3][k];
                POLYLOOP_INDEPENDENT
                for (long j = 0; j < m; j++) {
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
      }
      for (long i = POLYLOOP_MAX(0, 4 * (n >> 2)); i < n; i++)
        for (long k = 0; k < d; k++) {
          if (0 < m) {
            const float P_1 = P[i][k];
            POLYLOOP_INDEPENDENT
            for (long j = 0; j < m; j++)
              D[i][j] += (P_1 - Q_packed[k * m + j]) * (P_1 - Q_packed[k * m + j]);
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
