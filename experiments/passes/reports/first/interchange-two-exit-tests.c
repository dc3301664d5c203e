// https://github.com/llvm/llvm-project/issues/202220
// The inner loop ends on the conjunction of two tests, one of which names the outer counter.
// opt: opt-22
// passes: loop-interchange
// flags: -loop-interchange-profitabilities=ignore
// needs: an exit test of two conditions
int hits[12][12];
void f(void) {
  for (long r = 2; r < 9; r++)
    for (long c = 0; (c < r) & (c < 6); c++) hits[c][r] += 2;
}
