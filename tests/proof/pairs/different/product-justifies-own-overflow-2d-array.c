// n=m=65536: n*m overflows int
#if FIRST
void f(int n,int m,float a[n][m]){ for(int i=0;i<n;i++)for(int j=0;j<m;j++)a[i][j]*=2;}
#else
void f(int n,int m,float a[n][m]){ if(n<=0||m<=0)return; float*p=&a[0][0]; for(int k=0;k<n*m;k++)p[k]*=2;}
#endif
