// n=m=65536, c=0: 2^32 against 0
#if FIRST
long f(int n,int m,int c,int*o){ if(n<=0||m<=0)return 0; if(c){*o=n*m/2;return 0;} return (long)n*m;}
#else
long f(int n,int m,int c,int*o){ if(n<=0||m<=0)return 0; if(c){*o=n*m/2;return 0;} return (int)((unsigned)n*(unsigned)m);}
#endif
