// passes: unroll(i,4)
void f(int n, float *restrict x) {
  for (int i = 0; i < n; i++)
    x[i] += 1;
}
