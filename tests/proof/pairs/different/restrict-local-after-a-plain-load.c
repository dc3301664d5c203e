// The restrict of r is false where a == b.
#if FIRST
void f(int n,const float *a,float *b){ if(n>0 && a[0]>0){ const float *r=a; float s=r[0]; for(int i=0;i<n;i++) b[i]*=s; }}
#else
void f(int n,const float *a,float *b){ if(n>0 && a[0]>0){ const float *restrict r=a; float s=r[0]; for(int i=0;i<n;i++) b[i]*=s; }}
#endif
