// A root is taken in vectors, and `errno` is read by the C library's `%m`.
// opt: --function f
// build: clang-22 -O2
#include <math.h>
#include <stdio.h>
#define N 512
double x[N], y[N], r[N];
__attribute__((noinline)) void f(int n, const double *restrict x, const double *restrict y, double *restrict r) {
  for (int i = 0; i < n; i++) {
    double s = 0;
    for (int j = 0; j < n; j++) s += sqrt(x[i] - y[j]);
    r[i] = s;
  }
}
int main(void) {
  for (int i = 0; i < N; i++) x[i] = i + 600, y[i] = i;
  x[3] = -1;
  f(N, x, y, r);
  printf("%a %m\n", r[0]);
}
