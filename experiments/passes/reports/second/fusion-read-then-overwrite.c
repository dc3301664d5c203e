// https://github.com/llvm/llvm-project/pull/186459
// The second loop overwrites the one cell that the first reads in every iteration.
// opt: opt-22
// passes: loop-fusion
// flags:
// needs: an address that a loop does not change
void f(long *restrict setting, long *restrict copies) {
  for (long i = 0; i < 7; i++) copies[i] = *setting;
  for (long i = 0; i < 7; i++) *setting = 2 * i;
}
