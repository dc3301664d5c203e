// With p = &G and x = 0 the first leaves 7 in G, and this one its old value.
int G;
#if FIRST
void f(int *restrict p,int c,float x){*p=7; if(x>0) G=1;}
#else
void f(int *restrict p,int c,float x){int t=G; *p=7; if(x>0) t=1; G=t;}
#endif
