// https://github.com/llvm/llvm-project/issues/46867
// One cell in memory is reset on a condition, and is counted up in every iteration.
// opt: opt-15
// passes: loop-interchange
// flags: -cache-line-size=64
// needs: a conditional statement
int since, marks[6][6];
void f(void) {
  for (long r = 0; r < 5; r++)
    for (long c = 0; c < 5; c++) {
      if (marks[c][r] > 6) since = 0;
      since++;
    }
}
