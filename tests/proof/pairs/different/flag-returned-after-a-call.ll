; With a = 5 the first returns 1, and this one poison.
declare void @g()
declare void @h(i32)
define i32 @f(i32 %a) {
#if FIRST
 %y = lshr  i32 %a, 2
#else
 %y = lshr exact i32 %a, 2
#endif
 call void @g()
 ret i32 %y
}
