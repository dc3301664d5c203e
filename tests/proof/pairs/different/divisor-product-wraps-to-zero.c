// a=b=65535, c=0: division by zero
#if FIRST
unsigned f(unsigned short a,unsigned short b,unsigned x,int c){ unsigned d=(a+1u)*(b+1u); return c?x/d:0;}
#else
unsigned f(unsigned short a,unsigned short b,unsigned x,int c){ unsigned d=(a+1u)*(b+1u); unsigned q=x/d; return c?q:0;}
#endif
