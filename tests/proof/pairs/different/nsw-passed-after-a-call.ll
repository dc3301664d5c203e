; With a = b = 65536 the first passes 0, and this one poison.
declare void @g()
declare void @h(i32)
define void @f(i32 %a, i32 %b) {
#if FIRST
 %y = mul  i32 %a, %b
#else
 %y = mul nsw i32 %a, %b
#endif
 call void @g()
 call void @h(i32 %y)
 ret void
}
