// interchange: Interchanged: (y, x, p) becomes (p, y, x): [locality] the cost falls from 3.804e+07 (issue 5.927e+06, overhead 1.835e+05, L1 misses 1.6e+07, L2 misses 7.418e+05, L3 misses 1.038e+07, TLB misses 4.798e+06) to 1.449e+07 (issue 2.223e+06, overhead 1.693e+05, L1 misses 1.826e+06, L2 misses 6.796e+05, L3 misses 9.515e+06, TLB misses 7.472e+04)
// if-long: Guarded: runs only if y x x x p has 4096 iterations
// if-long: Guarded: runs only if x has 8 iterations
// An operand that just fits a cache: one mask applied to every plane.
void weighted_planes(int planes, int h, int w, double V[restrict planes][h][w],
                     const double mask[restrict h][w]) {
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
    if (POLYLOOP_IS((int long y h x w p planes V mask double), "(int long y h x w p planes V mask double)") &&
        POLYLOOP_TYPE(h, int) && POLYLOOP_TYPE(w, int) && POLYLOOP_TYPE(planes, int) &&
        POLYLOOP_TYPE(V, double (*__restrict)[h][w]) &&
        POLYLOOP_TYPE(mask, const double (*__restrict)[w]) &&
        POLYLOOP_PAYS((double)(long)h * (double)(long)w * (double)(long)planes >= 4096.0 && (long)w >= 8)) {
      for (int p = 0; p < planes; p++)
        for (int y = 0; y < h; y++)
          for (int x = 0; x < w; x++)
            V[p][y][x] *= mask[y][x];
    } else {
      for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
          for (int p = 0; p < planes; p++)
            V[p][y][x] *= mask[y][x];
    }
  /* polyloop: end */ }
}
