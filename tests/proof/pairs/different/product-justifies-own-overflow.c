// n=m=65536: n*m overflows int; the first fills 4 GiB
#if FIRST
void f(int n,int m,char*a){ if(n<=0||m<=0)return; for(long i=0;i<n;i++)for(long j=0;j<m;j++)a[i*m+j]=1;}
#else
void f(int n,int m,char*a){ if(n<=0||m<=0)return; for(int k=0;k<n*m;k++)a[k]=1;}
#endif
