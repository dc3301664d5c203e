// n=m=65536: n*m overflows
#if FIRST
int f(int n,int m){ if(n<=0||m<=0)return 0; return 1;}
#else
int f(int n,int m){ if(n<=0||m<=0)return 0; int t=n*m/2; return 1;}
#endif
