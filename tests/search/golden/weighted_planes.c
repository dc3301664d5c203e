// interchange: Interchanged: (y, x, p) becomes (y, p, x): [locality] the cost falls from 7.993e+09 (issue 1.25e+09, overhead 6.5e+06, L1 misses 3.375e+09, L2 misses 1.563e+08, L3 misses 2.188e+09, TLB misses 1.018e+09) to 2.98e+09 (issue 4.688e+08, overhead 6e+06, L1 misses 2.947e+08, L2 misses 1.572e+08, L3 misses 2.033e+09, TLB misses 2.058e+07)
// An operand that just fits a cache: one mask applied to every plane.
void weighted_planes(int planes, int h, int w, double V[restrict planes][h][w],
                     const double mask[restrict h][w]) {
  { /* polyloop: begin */
    for (int y = 0; y < h; y++)
      for (int p = 0; p < planes; p++)
        for (int x = 0; x < w; x++)
          V[p][y][x] *= mask[y][x];
  /* polyloop: end */ }
}
