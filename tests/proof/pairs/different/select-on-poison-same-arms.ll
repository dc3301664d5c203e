; returns poison
define i32 @f(i32 %a) {
#if FIRST
ret i32 %a
#else
%s = select i1 poison, i32 %a, i32 %a
ret i32 %s
#endif
}
