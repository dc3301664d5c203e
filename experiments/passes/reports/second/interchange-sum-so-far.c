// https://github.com/llvm/llvm-project/issues/203104
// The inner loop also stores the sum as it was when the row began.
// opt: opt-22
// passes: loop-interchange
// flags: -loop-interchange-profitabilities=ignore
// needs: a scalar that a loop sets; a statement beside a loop
unsigned f(unsigned terms[restrict][6], unsigned before[restrict][6]) {
  unsigned total = 0;
  for (long r = 0; r < 5; r++) {
    unsigned start = total;
    for (long c = 0; c < 3; c++) {
      total += terms[c][r];
      before[c][r] = start;
    }
  }
  return total;
}
