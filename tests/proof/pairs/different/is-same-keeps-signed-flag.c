// n=INT_MAX, x[0]=0: -2^31 against 2^31
#if FIRST
long f(int n,float*x){ int k; if(x[0]>0) k=n+1; else k=(int)((unsigned)n+1u); return k;}
#else
long f(int n,float*x){ return (long)n+1;}
#endif
