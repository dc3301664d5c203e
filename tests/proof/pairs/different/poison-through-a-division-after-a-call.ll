; With a = 5 the first stores 1, and this one stores poison.
declare void @g()
declare void @h(i32)
define void @f(i32 %a, ptr %p) {
#if FIRST
 %x = or  i32 %a, 1
#else
 %x = or disjoint i32 %a, 1
#endif
 %y = udiv i32 %x, 3
 call void @g()
 store i32 %y, ptr %p
 ret void
}
