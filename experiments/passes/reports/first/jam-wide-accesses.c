// https://github.com/llvm/llvm-project/issues/84796
// Each access covers two elements, so a load meets a store that starts at another address.
// opt: opt-16
// passes: loop-unroll-and-jam
// flags: -allow-unroll-and-jam -unroll-and-jam-count=2
// needs: accesses of different widths
typedef int __attribute__((aligned(2), may_alias)) Two;
void f(short rows[restrict][12]) {
  for (long r = 0; r < 6; r++)
    for (long c = 0; c < 10; c += 2) *(Two *)&rows[r + 1][c] = *(Two *)&rows[r][c + 1];
}
