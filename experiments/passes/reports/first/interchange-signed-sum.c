// https://github.com/llvm/llvm-project/issues/148228
// A signed sum that never overflows in its own order overflows in the new one, and keeps `nsw`.
// opt: opt-16
// passes: loop-interchange
// flags: -cache-line-size=64
// needs: `nsw` on data
int f(int terms[restrict 3][64]) {
  int total = 0;
  for (long r = 0; r < 3; r++)
    for (long c = 0; c < 3; c++) total += terms[c][r];
  return total;
}
