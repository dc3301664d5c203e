// A loop without effects steps over an odd bound, and so never ends.
unsigned f(unsigned n) {
#if !FIRST
  for (unsigned i = 0;; i += 2)
    if (i == n) break;
#endif
  return n;
}
