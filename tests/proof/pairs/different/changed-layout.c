// The function is the same, and the fields of its struct have changed places.
#if FIRST
struct point { float x, y; };
#else
struct point { float y, x; };
#endif
void f(int n, struct point *p) {
  for (int i = 0; i < n; i++) p[i].x = 0;
}
