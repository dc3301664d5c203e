// A store of bytes may change the bound, which the second version loads once.
void f(const int *n, unsigned char *a) {
#if FIRST
  for (int i = 0; i < *n; i++) a[i] = 0;
#else
  for (int i = 0, end = *n; i < end; i++) a[i] = 0;
#endif
}
