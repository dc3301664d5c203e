; https://github.com/llvm/llvm-project/issues/202383
; The inner loop ends on a second counter, whose step is the outer counter.
; opt: opt-22
; passes: loop-interchange
; flags: -loop-interchange-profitabilities=ignore
; needs: a second counter
define void @f(ptr noalias %hits) {
entry:
  br label %rows
rows:
  %r = phi i64 [ 1, %entry ], [ %r.next, %below ]
  br label %columns
columns:
  %c = phi i64 [ 0, %rows ], [ %c.next, %tail ]
  %gone = phi i64 [ 0, %rows ], [ %gone.next, %tail ]
  %at = getelementptr inbounds [8 x i32], ptr %hits, i64 %c, i64 %r
  store i32 2, ptr %at
  br label %tail
tail:
  %c.next = add nuw nsw i64 %c, 1
  %gone.next = add nuw nsw i64 %gone, %r
  %more = icmp slt i64 %gone, 12
  br i1 %more, label %columns, label %below
below:
  %r.next = add nuw nsw i64 %r, 1
  %again = icmp slt i64 %r.next, 6
  br i1 %again, label %rows, label %done
done:
  ret void
}
