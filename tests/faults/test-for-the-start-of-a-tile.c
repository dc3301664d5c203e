// isl steps through the tiles of a strided loop by one and tests for their starts, and the test was dropped.
// opt: --function f --passes tile(i,j,2)
// build: gcc -O2
#include <stdio.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
unsigned A[16][16], B[16][16];
void f(int n) {
  for (int i = 1; i <= 4; i++)
    for (int j = i; j <= MIN(n, i + 3); j += 2) {
      if (i >= 2) B[i][j] += 1;
      A[i][j] += 1;
    }
}
int main(void) { f(2); printf("%u\n", A[2][2]); }
