// The threads share the counter of the inner loop.
// options: -fopenmp
float a[100][100];
void f(void) {
  int i, j;
#if !FIRST
#pragma omp parallel for
#endif
  for (i = 0; i < 100; i++)
    for (j = 0; j < 100; j++) a[i][j] += 1;
}
