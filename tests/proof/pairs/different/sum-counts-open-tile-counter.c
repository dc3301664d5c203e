// the first takes one row t for each i, the second sums both
#if FIRST
void f(unsigned (*restrict a)[8],unsigned (*restrict b)[8],unsigned*restrict d){ unsigned c[8]; for(int t=0;t<2;t++)for(int i=0;i<8;i++){unsigned v=a[t][i]+b[t][i]; if(t==i/4)c[i]=v;} for(int i=0;i<8;i++)d[i]=c[i]+1;}
#else
void f(unsigned (*restrict a)[8],unsigned (*restrict b)[8],unsigned*restrict d){ for(int i=0;i<8;i++){unsigned s=1; for(int t=0;t<2;t++) s+=a[t][i]+b[t][i]; d[i]=s;}}
#endif
