// p=1,m=3,n=1: a[4] against a[3]
#if FIRST
void f(int p,int m,int n,float*a){ if(m<2)return; for(long i=0;i<p;i++)for(long j=(m+1L)/2;j<m;j++)for(long k=0;k<n;k++)a[(i*m+2*j)*n+k]=1;}
#else
void f(int p,int m,int n,float*a){ if(m<2)return; for(long i=0;i<p;i++)for(long j=0;j<m/2;j++)for(long k=0;k<n;k++)a[((i+1)*m+2*j)*n+k]=1;}
#endif
