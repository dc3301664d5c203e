// Nothing shows that g is aligned.
#if FIRST
extern float g[64];
#else
extern float g[64] __attribute__((aligned(64)));
#endif
void f(void) { for (int i = 0; i < 64; i++) g[i] += 1; }
