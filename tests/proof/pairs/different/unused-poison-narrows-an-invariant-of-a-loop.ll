; With a = INT_MAX the first returns 1 (its poison is never used), and this one 0.
declare void @g(i32)
define i32 @f(i32 %a, i32 %n) {
e:
#if FIRST
 %s = add nsw i32 %a, 1
#endif
 br label %l
l:
 %i = phi i32 [0, %e], [%i1, %l]
#if FIRST
 %x = phi i32 [%s, %e], [%x1, %l]
#endif
 call void @g(i32 %i)
#if FIRST
 %x1 = add nsw i32 %x, 1
#endif
 %i1 = add i32 %i, 1
 %c = icmp slt i32 %i1, %n
 br i1 %c, label %l, label %r
r:
#if FIRST
 %t = icmp eq i32 %a, 2147483647
 %v = zext i1 %t to i32
 ret i32 %v
#else
 ret i32 0
#endif
}
