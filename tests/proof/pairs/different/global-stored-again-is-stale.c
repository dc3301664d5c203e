// With p = &G, n = 1 and c[0] = 0 the first leaves 7 in G, and this one its old value.
int G;
#if FIRST
void f(int n,int *restrict p,const int *restrict c){for(int i=0;i<n;i++){p[i]=7; if(c[i]) G=1;}}
#else
void f(int n,int *restrict p,const int *restrict c){if(n>0){int t=G;for(int i=0;i<n;i++){p[i]=7; if(c[i]) t=1;} G=t;}}
#endif
