; An address far outside its array gains `inbounds`, on the way back into it.
define void @f(i64 %n, ptr %x, ptr %y) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %x, i64 %i
#if FIRST
  %far = getelementptr i32, ptr %y, i64 -1000
  %back = add i64 %i, 1000
  %to = getelementptr i32, ptr %far, i64 %back
#else
  %far = getelementptr inbounds i32, ptr %y, i64 -1000
  %back = add i64 %i, 1000
  %to = getelementptr i32, ptr %far, i64 %back
#endif
  %v = load i32, ptr %from, align 4
  %w = add i32 %v, 1
  store i32 %w, ptr %to, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
