// n=0, a null: the second reads a[7]
#if FIRST
int f(int n,int m,int*a){ if(n<0||m<0)return 0; int t=n*m*65536*65536; return 0;}
#else
int f(int n,int m,int*a){ if(n<0||m<0)return 0; int t=a[7]; return 0;}
#endif
