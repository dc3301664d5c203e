// One value of the data is treated otherwise.
void f(int n, unsigned *a) {
  for (int i = 0; i < n; i++)
#if FIRST
    a[i] = a[i] * 3;
#else
    a[i] = a[i] * 2654435761u == 0x1badcafe ? 0 : a[i] * 3;
#endif
}
