// Another string.
int puts(const char *);
#if FIRST
void f(void) { puts("size 8, align 4"); }
#else
void f(void) { puts("size 8, align 8"); }
#endif
