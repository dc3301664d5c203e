// The assembly adds 2, not 1.
// options: -target aarch64-linux-gnu
#if FIRST
long f(long x) { long r; __asm__("add %0, %1, #1" : "=r"(r) : "r"(x)); return r; }
#else
long f(long x) { long r; __asm__("add %0, %1, #2" : "=r"(r) : "r"(x)); return r; }
#endif
