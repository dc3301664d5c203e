// https://github.com/llvm/llvm-project/issues/54176
// A loop that no subscript names gets the direction `S`, which is taken to allow every order.
// opt: opt-15
// passes: loop-interchange
// flags: -cache-line-size=64
// needs: an address that a loop does not change
unsigned edge[32], in[32][32], out[32][32];
void f(void) {
  for (long c = 1; c < 20; c++)
    for (long r = 0; r < 20; r++) {
      edge[c - 1] += in[r][c];
      out[r][c] = edge[c - 1] + edge[c];
    }
}
