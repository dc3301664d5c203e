void f(int *restrict a, int *restrict b, int *restrict c, int *restrict d) {
  for (long i = 0; i < 100; i++) {
    a[i + 1] = a[i] * b[i];
    c[i] = d[i] * 3;
  }
}
