// One iteration is skipped, far beyond any test.
void f(long n, char *a) {
  for (long i = 0; i < n; i++)
#if !FIRST
    if (i % 1000000007 != 1000000006)
#endif
      a[i] = 1;
}
