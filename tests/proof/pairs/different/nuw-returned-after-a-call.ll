; With a = -1 the first returns 0, and this one poison.
declare void @g()
declare void @h(i32)
define i32 @f(i32 %a) {
#if FIRST
 %y = add  i32 %a, 1
#else
 %y = add nuw i32 %a, 1
#endif
 call void @g()
 ret i32 %y
}
