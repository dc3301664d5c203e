// interchange: Interchanged: (x, y) becomes (y, x): [locality] the cost falls from 1.342e+07 (issue 5.976e+06, overhead 5988, L1 misses 3.849e+06, L2 misses 1.092e+05, L3 misses 1.529e+06, TLB misses 1.947e+06) to 2.305e+06 (issue 8.508e+05, overhead 4.192e+04, L1 misses 1.659e+05, L2 misses 8.299e+04, L3 misses 1.162e+06, TLB misses 1953)
// The squared length of an image's Sobel gradient.
void sobel(int h, int w, float G[restrict h][w], const float P[restrict h][w]) {
  { /* polyloop: begin */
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
  /* polyloop: end */ }
}
