// A recurrence and a map, each given a loop of its own.
int a[1000], b[1000], c[1000];
void f(int n) {
  for (int i = 1; i < n; i++) {
    a[i] = a[i - 1] + b[i];
#if !FIRST
  }
  for (int i = 1; i < n; i++) {
#endif
    c[i] = a[i] * b[i];
  }
}
