// A recurrence reads another cell from its thousandth step on, which small sizes never show.
void f(int n, double *a) {
  for (int i = 2; i < n; i++)
#if FIRST
    a[i] += a[i - 1];
#else
    a[i] += a[i < 1000 ? i - 1 : i - 2];
#endif
}
