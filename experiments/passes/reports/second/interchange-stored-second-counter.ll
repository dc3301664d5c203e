; https://github.com/llvm/llvm-project/issues/202401
; A second counter steps by the outer counter, and is stored.
; opt: opt-22
; passes: loop-interchange
; flags: -loop-interchange-profitabilities=ignore
; needs: a second counter
define void @f(ptr noalias %table) {
entry:
  br label %rows
rows:
  %r = phi i64 [ 2, %entry ], [ %r.next, %below ]
  br label %columns
columns:
  %c = phi i64 [ 0, %rows ], [ %c.next, %tail ]
  %product = phi i64 [ 0, %rows ], [ %product.next, %tail ]
  %at = getelementptr inbounds [12 x i64], ptr %table, i64 %r, i64 %c
  store i64 %product, ptr %at
  %c.next = add nuw nsw i64 %c, 1
  %product.next = add nuw nsw i64 %product, %r
  br label %tail
tail:
  %more = icmp slt i64 %c, 9
  br i1 %more, label %columns, label %below
below:
  %r.next = add nuw nsw i64 %r, 1
  %again = icmp slt i64 %r.next, 7
  br i1 %again, label %rows, label %done
done:
  ret void
}
