// The members of out and in may overlap.
struct other { int *restrict data; } o;
#if FIRST
struct v { int *data; };
#else
struct v { int *restrict data; };
#endif
int f(struct v *x, struct v *y) { *x->data = 1; *y->data = 2; return *x->data; }
