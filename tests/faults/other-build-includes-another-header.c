// Another build includes another header, which a macro names.
// opt: -DCONFIG='"include/single.h"'
// build: gcc -O2 -I. -DCONFIG='"include/double.h"'
#include CONFIG
#include <stdio.h>
real A[300][300], B[300][300], C[300][300];
void f(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}
int main(void) {
  double s = 0;
  for (int i = 0; i < 300 * 300; i++) A[i / 300][i % 300] = i % 5, B[i / 300][i % 300] = i % 3;
  f(300);
  for (int i = 0; i < 300 * 300; i++) s += C[i / 300][i % 300];
  printf("%.0f\n", s);
}
