// interchange: Interchanged: ordered the loops as y, x
// if-long: Guarded: only from 100 iterations of x, y
// if-long: Guarded: only from 14 iterations of x
// optimize: Optimized: about 11 times as fast, predicted for w=2000, h=2000
// The squared length of an image's Sobel gradient.
void sobel(int h, int w, float G[restrict h][w], const float P[restrict h][w]) {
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
    if (POLYLOOP_IS((int long x w y h float dx P dy G), "(int long x w y h float dx P dy G)") &&
        POLYLOOP_TYPE(w, int) && POLYLOOP_TYPE(h, int) &&
        POLYLOOP_TYPE(P, const float (*__restrict)[w]) &&
        POLYLOOP_TYPE(G, float (*__restrict)[w]) &&
        POLYLOOP_PAYS((double)((long)w - 2) * (double)((long)h - 2) >= 100.0 && (long)w - 2 >= 14)) {
      float dx = 0;
      float dy = 0;
      for (int y = 1; y < (long)h - 1; y++)
        for (int x = 1; x < (long)w - 1; x++) {
          dx = P[y - 1][x + 1] - P[y - 1][x - 1] + 2 * (P[y][x + 1] - P[y][x - 1]) +
                     P[y + 1][x + 1] - P[y + 1][x - 1];
          dy = P[y + 1][x - 1] - P[y - 1][x - 1] + 2 * (P[y + 1][x] - P[y - 1][x]) +
                     P[y + 1][x + 1] - P[y - 1][x + 1];
          G[y][x] = dx * dx + dy * dy;
        }
    } else {
      for (int x = 1; x < w - 1; x++)
        for (int y = 1; y < h - 1; y++) {
          float dx = P[y - 1][x + 1] - P[y - 1][x - 1] + 2 * (P[y][x + 1] - P[y][x - 1]) +
                     P[y + 1][x + 1] - P[y + 1][x - 1];
          float dy = P[y + 1][x - 1] - P[y - 1][x - 1] + 2 * (P[y + 1][x] - P[y - 1][x]) +
                     P[y + 1][x + 1] - P[y - 1][x + 1];
          G[y][x] = dx * dx + dy * dy;
        }
    }
  /* polyloop: end */ }
}
