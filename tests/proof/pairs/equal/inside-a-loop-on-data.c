// The nest is inside a loop that walks a list, and that is the same in both versions.
struct item { struct item *next; double weight; };
static double a[20][30];
void f(const struct item *item) {
  for (; item; item = item->next) {
    double w = item->weight;
#if FIRST
    for (int j = 0; j < 30; j++)
      for (int i = 0; i < 20; i++)
#else
    for (int i = 0; i < 20; i++)
      for (int j = 0; j < 30; j++)
#endif
        a[i][j] = a[i][j] * w + 1;
  }
}
