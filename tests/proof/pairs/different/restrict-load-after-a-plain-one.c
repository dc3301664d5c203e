// The restrict of add is false where a == b.
#if FIRST
static inline void add(float *y,const float *x){*y+=*x;}
#else
static inline void add(float *restrict y,const float *restrict x){*y+=*x;}
#endif
void f(int n,const float *a,float *b){for(int i=0;i<n;i++) if(a[i]>0 && b[i]>0) add(b+i,a+i);}
