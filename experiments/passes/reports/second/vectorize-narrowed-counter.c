// https://github.com/llvm/llvm-project/issues/59650
// A counter runs up as an index, and down as a narrower number whose sign makes a mask.
// opt: opt-15
// passes: default<O3>
// flags:
// needs: narrow or wrapping counters
unsigned char f(const unsigned char *bytes, unsigned count) {
  unsigned last = bytes[count - 1];
  unsigned char stray = 0;
  for (unsigned i = 0; i < count - 1; i++)
    stray |= (unsigned char)~((last - i) >> 15) & (last ^ bytes[count - 1 - i]);
  return stray;
}
