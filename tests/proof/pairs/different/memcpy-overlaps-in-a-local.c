// memcpy overlaps, and does not spread t[0].
#include <string.h>
#if FIRST
int f(int a, int b, int c) { int t[3] = {a, b, c}; t[1] = t[0]; t[2] = t[1]; return t[2]; }
#else
int f(int a, int b, int c) { int t[3] = {a, b, c}; memcpy(t + 1, t, 8); return t[2]; }
#endif
