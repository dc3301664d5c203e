// The first parameter is now restrict too, which is false where c is that same array. Two names changed places.
#if FIRST
void f(int m,int n,double *a,double *restrict b,const double *c){ double *u=a,*v=b; for(int t=0;t<m;t++){ for(int i=0;i<n;i++) v[i]=u[i]+c[i]; double *w=u;u=v;v=w; } }
#else
void f(int m,int n,double *restrict b,double *restrict a,const double *c){ double *u=b,*v=a; for(int t=0;t<m;t++){ for(int i=0;i<n;i++) v[i]=u[i]+c[i]; double *w=u;u=v;v=w; } }
#endif
