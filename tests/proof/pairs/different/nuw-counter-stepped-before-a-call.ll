; With n = -5 this one passes poison from the second call on.
declare void @g(i32)
define void @f(i32 %n) {
e:
 br label %l
l:
 %i = phi i32 [-1, %e], [%i1, %l]
#if FIRST
 %i1 = add  i32 %i, -1
#else
 %i1 = add nuw i32 %i, -1
#endif
 call void @g(i32 %i)
 %c = icmp sgt i32 %i, %n
 br i1 %c, label %l, label %r
r:
 ret void
}
