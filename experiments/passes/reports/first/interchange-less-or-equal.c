// https://github.com/llvm/llvm-project/issues/123920
// The direction `<=` in the outermost loop is taken for `<`, so the two inner loops seem free.
// opt: opt-15
// passes: loop-interchange
// flags: -cache-line-size=64
// needs:
unsigned cube[12][12][12];
void f(void) {
  for (long p = 0; p < 3; p++)
    for (long r = 1; r < 6; r++)
      for (long c = 1; c < 6; c++) cube[2 * p][c + 1][r - 1] += cube[p + 2][c][r];
}
