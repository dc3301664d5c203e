// The cast breaks type-based aliasing.
#if FIRST
#include <string.h>
unsigned f(float x) { unsigned u; memcpy(&u, &x, 4); return u; }
#else
unsigned f(float x) { return *(unsigned *)&x; }
#endif
