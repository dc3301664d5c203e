// Two loops over a whole array, as one.
void f(int rows, int cols, float *a) {
  if (rows <= 0 || cols <= 0) return;
#if FIRST
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < cols; j++) a[i * cols + j] *= 2;
#else
  for (long k = 0; k < (long)rows * cols; k++) a[k] *= 2;
#endif
}
