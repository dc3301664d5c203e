// The opposite comparison is not the negation, if a number is NaN.
void f(int n, const float *restrict x, float *restrict y) {
  for (int i = 0; i < n; i++)
#if FIRST
    y[i] = x[i] < 1 ? 2 : 3;
#else
    y[i] = x[i] >= 1 ? 3 : 2;
#endif
}
