// A shift rounds negative numbers the other way.
void f(int n, int *a) {
  for (int i = 0; i < n; i++)
#if FIRST
    a[i] = a[i] / 2;
#else
    a[i] = a[i] >> 1;
#endif
}
