// https://github.com/llvm/llvm-project/issues/201273
// A test of the outer counter guards the inner loop, which would not end without it.
// opt: opt-22
// passes: loop-interchange
// flags: -loop-interchange-profitabilities=ignore
// needs: a guard around a loop
void f(char grid[restrict][8]) {
  for (long r = 0; r < 5; r++)
    if (r != 0) {
      long c = 0;
      do grid[c][r] = 1;
      while (++c != 4);
    }
}
