// interchange: Interchanged: (x, y) becomes (y, x): [locality] the cost falls from 1.02e+08 (issue 2.395e+07, overhead 1.199e+04, L1 misses 1.541e+07, L2 misses 4.372e+05, L3 misses 6.121e+06, TLB misses 5.603e+07) to 9.239e+06 (issue 3.42e+06, overhead 8.392e+04, L1 misses 6.683e+05, L2 misses 3.342e+05, L3 misses 4.678e+06, TLB misses 5.468e+04)
// if-long: Guarded: runs only if x x y has 4096 iterations
// if-long: Guarded: runs only if x has 8 iterations
/* polyloop: begin */
#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))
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
#define POLYLOOP_CELLS(pointer) ((void *)(__UINTPTR_TYPE__)(pointer))
/* polyloop: end */

/* polyloop: begin */
POLYLOOP_KERNEL void polyloop_kernel_sobel(int h, int w, float (*__restrict G)[w],
    float (*__restrict P)[w]) {
  float dx = 0;
  float dy = 0;
  for (int y = 1; y < (long)h - 1; y++)
    for (int x = 1; x < (long)w - 1; x++) {
      dx = P[y - 1][x + 1] - P[y - 1][x - 1] + 2 * (P[y][x + 1] - P[y][x - 1]) + P[y + 1][x + 1] - P[y + 1][x - 1];
      dy = P[y + 1][x - 1] - P[y - 1][x - 1] + 2 * (P[y + 1][x] - P[y - 1][x]) + P[y + 1][x + 1] - P[y - 1][x + 1];
      G[y][x] = dx * dx + dy * dy;
    }
}
/* polyloop: end */

// The squared length of an image's Sobel gradient.
void sobel(int h, int w, float G[restrict h][w], const float P[restrict h][w]) {
  { /* polyloop: begin */
  if (POLYLOOP_IS((int long x w y h float dx P dy G), "(int long x w y h float dx P dy G)") &&
      POLYLOOP_TYPE(w, int) && POLYLOOP_TYPE(h, int) &&
      POLYLOOP_TYPE(P, const float (*__restrict)[w]) &&
      POLYLOOP_TYPE(G, float (*__restrict)[w]) &&
      POLYLOOP_PAYS((double)((long)w - 2) * (double)((long)h - 2) >= 4096.0 && (long)w - 2 >= 8)) {
    polyloop_kernel_sobel(h, w, POLYLOOP_CELLS(G), POLYLOOP_CELLS(P));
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
