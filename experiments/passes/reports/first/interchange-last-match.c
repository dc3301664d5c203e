// https://github.com/llvm/llvm-project/issues/202089
// A scalar keeps the outer counter of the last match, which is no reduction.
// opt: opt-22
// passes: loop-interchange
// flags: -loop-interchange-profitabilities=ignore
// needs: a select
int f(int marks[restrict 5][4]) {
  int row = -1;
  for (long r = 0; r < 4; r++) {
    int name = 7 * (int)r;
    for (long c = 0; c < 5; c++) row = marks[c][r] == 3 ? name : row;
  }
  return row;
}
