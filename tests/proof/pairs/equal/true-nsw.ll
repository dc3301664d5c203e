; The counter is widened, and its step gains flags that hold.
define void @f(i32 %n, ptr %a) {
entry:
  %any = icmp sgt i32 %n, 0
  %wide = zext i32 %n to i64
  br i1 %any, label %loop, label %exit
loop:
#if FIRST
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = sext i32 %i to i64
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
#else
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %at, 1
  %more = icmp ne i64 %next, %wide
#endif
  %cell = getelementptr inbounds i32, ptr %a, i64 %at
  store i32 7, ptr %cell, align 4
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
