// A search in the other direction finds another match.
int a[100];
int f(int key) {
#if FIRST
  for (int i = 0; i < 100; i++)
#else
  for (int i = 99; i >= 0; i--)
#endif
    if (a[i] == key) return i;
  return -1;
}
