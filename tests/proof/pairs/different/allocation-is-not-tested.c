// Without memory, the second writes through a null pointer.
void *malloc(unsigned long), free(void *);
void f(int n, double *a) {
  if (n < 1) return;
#if FIRST
  for (int i = 0; i < n; i++) a[i] = -a[i];
#else
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[i] = -a[i];
  for (int i = 0; i < n; i++) a[i] = t[i];
  free(t);
#endif
}
