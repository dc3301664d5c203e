// The search goes on reading after it has found its key.
int f(int n, const int *a, int key) {
  int found = 0;
  for (int i = 0; i < n; i++)
#if FIRST
    if (a[i] == key) return 1;
#else
    if (a[i] == key) found = 1;
#endif
  return found;
}
