// use gets a buffer that is not aligned.
void use(char *);
#if FIRST
void f(void) { _Alignas(64) char t[8]; use(t); }
#else
void f(void) { char t[8]; use(t); }
#endif
