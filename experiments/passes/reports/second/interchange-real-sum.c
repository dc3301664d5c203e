// https://github.com/llvm/llvm-project/issues/58840
// A floating-point sum in memory is reordered, though no flag allows that.
// opt: opt-15
// passes: loop-interchange
// flags: -cache-line-size=64
// needs: floating-point data
void f(float *restrict total, float terms[restrict][40]) {
  for (long c = 0; c < 30; c++)
    for (long r = 0; r < 30; r++) *total += terms[r][c];
}
