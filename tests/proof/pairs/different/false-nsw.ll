; A sum of data gains `nsw`.
define void @f(i64 %n, ptr %x, ptr %y) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %x, i64 %i
  %to = getelementptr inbounds i32, ptr %y, i64 %i
  %v = load i32, ptr %from, align 4
#if FIRST
  %w = add i32 %v, 1
#else
  %w = add nsw i32 %v, 1
#endif
  store i32 %w, ptr %to, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
