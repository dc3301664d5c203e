; Metadata says that the load and the store never meet.
define void @f(i64 %n, ptr %x, ptr %y) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %x, i64 %i
  %to = getelementptr inbounds i32, ptr %y, i64 %i
#if FIRST
  %v = load i32, ptr %from, align 4
  %w = add i32 %v, 1
  store i32 %w, ptr %to, align 4
#else
  %v = load i32, ptr %from, align 4, !alias.scope !0
  %w = add i32 %v, 1
  store i32 %w, ptr %to, align 4, !noalias !0
#endif
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
