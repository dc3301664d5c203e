// https://github.com/llvm/llvm-project/issues/116144
// A whole sweep is repeated, and each cell takes the one after it.
// opt: opt-16
// passes: loop-interchange
// flags: -cache-line-size=64
// needs: an address that a loop does not change
void f(unsigned *cells, long sweeps, long count) {
  if (sweeps > 0 && count > 0) {
    long sweep = 0;
    do {
      long i = 0;
      do cells[i] = cells[i + 1] + 7;
      while (++i != count);
    } while (++sweep != sweeps);
  }
}
