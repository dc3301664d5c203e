; n=1,m=2: 0 against poison
define i32 @f(i32 %n, i32 %m) {
%q = sdiv exact i32 %n, %m
#if FIRST
%p = sdiv i32 %n, %m
ret i32 %p
#else
ret i32 %q
#endif
}
