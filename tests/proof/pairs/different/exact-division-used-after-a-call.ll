; With a = 5 the first stores 1, and this one stores poison.
declare void @g()
declare void @h(i32)
define void @f(i32 %a, ptr %p) {
#if FIRST
 %y = sdiv  i32 %a, 4
#else
 %y = sdiv exact i32 %a, 4
#endif
 call void @g()
 store i32 %y, ptr %p
 ret void
}
