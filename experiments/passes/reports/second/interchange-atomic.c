// https://github.com/llvm/llvm-project/issues/200913
// An atomic exchange is not counted among the accesses.
// opt: opt-22
// passes: loop-interchange
// flags: -loop-interchange-profitabilities=ignore
// needs: an atomic operation
long latest;
void f(long earlier[restrict][8]) {
  for (long r = 0; r < 4; r++)
    for (long c = 0; c < 6; c++) earlier[c][r] = __atomic_exchange_n(&latest, c, __ATOMIC_RELAXED);
}
