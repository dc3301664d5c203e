; branches on poison
define i32 @f(i32 %a) {
#if !FIRST
br i1 poison, label %x, label %y
x:
ret i32 %a
y:
#endif
ret i32 %a
}
