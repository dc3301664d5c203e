; n=1: 7 against 0
define i32 @f(i32 %n) {
#if FIRST
%q = sdiv exact i32 %n, 4
%r = and i32 %n, 3
%c = icmp eq i32 %r, 0
%s = select i1 %c, i32 %q, i32 7
ret i32 %s
#else
%q = sdiv i32 %n, 4
ret i32 %q
#endif
}
