// passes: unroll(i,3,prologue),widen
void f(int n, float *restrict x) {
  for (int i = n; i > 0; i -= 2)
    x[i] += x[i - 1];
}
