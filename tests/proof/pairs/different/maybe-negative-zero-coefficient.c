// n=-1: the second also writes a[1]
#if FIRST
void f(int n,int*a){ if(n>=0)return; for(long i=-1;i<1;i++) if(i*n>i) a[i+1]=1;}
#else
void f(int n,int*a){ if(n>=0)return; for(long i=-1;i<1;i++) a[i+1]=1;}
#endif
