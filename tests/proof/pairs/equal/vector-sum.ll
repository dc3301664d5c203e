; An integer sum in four lanes, which are added up at the end.
@x = global [64 x i32] zeroinitializer
define i32 @f() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
#if FIRST
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %at = getelementptr inbounds i32, ptr @x, i64 %i
  %v = load i32, ptr %at, align 4
  %sum = add i32 %s, %v
  %next = add nuw nsw i64 %i, 1
#else
  %s = phi <4 x i32> [ zeroinitializer, %entry ], [ %lanes, %loop ]
  %at = getelementptr inbounds i32, ptr @x, i64 %i
  %v = load <4 x i32>, ptr %at, align 4
  %lanes = add <4 x i32> %s, %v
  %next = add nuw nsw i64 %i, 4
#endif
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
#if !FIRST
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %lanes)
#endif
  ret i32 %sum
}
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
