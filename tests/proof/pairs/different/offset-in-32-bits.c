// The offset of a row wraps at 2^32.
#include <stddef.h>
void f(unsigned rows, unsigned cols, char *a) {
  for (size_t i = 0; i < rows; i++) {
#if FIRST
    size_t start = i * cols;
#else
    unsigned start = i * cols;
#endif
    for (size_t j = 0; j < cols; j++) a[start + j] += 1;
  }
}
