// This one faults where a is no multiple of 16.
typedef float V __attribute__((vector_size(16)));
typedef float U __attribute__((vector_size(16),aligned(4)));
#if FIRST
void f(int n,const float *restrict a,float *restrict b){for(int i=0;i<n;i++) *(U*)(b+4*i) = *(const U*)(a+4*i) * *(const U*)(a+4*i);}
#else
void f(int n,const float *restrict a,float *restrict b){for(int i=0;i<n;i++) *(U*)(b+4*i) = *(const U*)(a+4*i) * *(const V*)(a+4*i);}
#endif
