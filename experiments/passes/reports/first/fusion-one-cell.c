// https://github.com/llvm/llvm-project/issues/191238
// The second loop reads the one cell that the first has overwritten in every iteration.
// opt: opt-22
// passes: loop-fusion
// flags:
// needs: an address that a loop does not change
void f(long *restrict last, long *restrict copies) {
  for (long i = 0; i < 9; i++) *last = 3 * i;
  for (long i = 0; i < 9; i++) copies[i] = *last;
}
