; https://github.com/llvm/llvm-project/issues/59339
; The start of a row is used by itself, and not only in the flat subscript.
; opt: opt-15
; passes: loop-flatten
; flags:
; needs: a subscript of two counters
define void @f(ptr noalias %out) {
entry:
  br label %rows
rows:
  %r = phi i64 [ 0, %entry ], [ %r.next, %below ]
  %start = mul i64 %r, 6
  br label %columns
columns:
  %c = phi i64 [ 0, %rows ], [ %c.next, %columns ]
  %flat = add i64 %c, %start
  %at = getelementptr i64, ptr %out, i64 %flat
  store i64 %start, ptr %at
  %c.next = add nuw nsw i64 %c, 1
  %more = icmp ult i64 %c.next, 6
  br i1 %more, label %columns, label %below
below:
  %r.next = add nuw nsw i64 %r, 1
  %again = icmp ult i64 %r.next, 4
  br i1 %again, label %rows, label %done
done:
  ret void
}
