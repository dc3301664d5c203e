// The first puts the 0 at the new *len + n, and this one at the old.
#if FIRST
void f(int n,int *len,int *restrict buf,const int *restrict src){int old=*len,i; for(i=0;i<n;i++) buf[old+i]=src[i]; *len=old+1; buf[*len+i]=0;}
#else
void f(int n,int *len,int *restrict buf,const int *restrict src){int old=*len,i; for(i=0;i<n;i++) buf[old+i]=src[i]; *len=old+1; buf[old+i]=0;}
#endif
