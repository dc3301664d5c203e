// A version for one size, and one for a stride of 1.
void f(int n, int stride, double *x) {
#if !FIRST
  if (stride == 1 && n == 3) {
    x[2] = -x[2], x[1] = -x[1], x[0] = -x[0];
  } else if (stride == 1) {
    for (int i = 0; i < n; i++) x[i] = -x[i];
  } else
#endif
    for (int i = 0; i < n; i++) x[i * stride] = -x[i * stride];
}
