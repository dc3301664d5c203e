// The file turns traps on, and the second divides by zero before it looks.
int feenableexcept(int);
void start(void) { feenableexcept(4); }
void f(int n, double *a) {
  for (int i = 0; i < n; i++) {
#if FIRST
    a[i] = a[i] != 0 ? 1 / a[i] : 0;
#else
    double inverse = 1 / a[i];
    a[i] = a[i] != 0 ? inverse : 0;
#endif
  }
}
