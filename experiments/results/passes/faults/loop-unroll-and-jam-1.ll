; RUN: opt < %s -S -passes=loop-unroll-and-jam -allow-unroll-and-jam -unroll-and-jam-count=3 | FileCheck %s
;
; Public report: no report found
;
; In opt 22.1.8, `loop-unroll-and-jam` changes what this function does. With m=1: A[1] is 0 before
; the pass and 1 after it. No simpler function was found without: a subscript of two counters.
; Default flags do not reach it: it needs -allow-unroll-and-jam -unroll-and-jam-count=3.
; `default<O2>` is not seen to fail. The checks expect that the pass leaves the function alone.
;
;   for (i = 0; i < 2; i++)
;     for (j = 0; j < 2; j++)
;       A[i][j] = j;
;   /* a row has m elements */
;
; CHECK-LABEL: @f(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %i.loop
; CHECK: i.loop:
; CHECK-NEXT: %i = phi i64 [ 0, %entry ], [ %i.next, %j.done ]
; CHECK-NEXT: br label %j.loop
; CHECK: j.loop:
; CHECK-NEXT: %j = phi i64 [ 0, %i.loop ], [ %j.next, %j.loop ]
; CHECK-NEXT: %trunc = trunc i64 %j to i32
; CHECK-NEXT: %mul = mul nsw i64 %i, %m
; CHECK-NEXT: %add = add nsw i64 %mul, %j
; CHECK-NEXT: %A.at = getelementptr inbounds i32, ptr %A, i64 %add
; CHECK-NEXT: store i32 %trunc, ptr %A.at, align 4
; CHECK-NEXT: %j.next = add nuw nsw i64 %j, 1
; CHECK-NEXT: %test = icmp slt i64 %j.next, 2
; CHECK-NEXT: br i1 %test, label %j.loop, label %j.done
; CHECK: j.done:
; CHECK-NEXT: %i.next = add nuw nsw i64 %i, 1
; CHECK-NEXT: %test.2 = icmp slt i64 %i.next, 2
; CHECK-NEXT: br i1 %test.2, label %i.loop, label %i.done
; CHECK: i.done:
; CHECK-NEXT: ret void
; CHECK-NEXT: }

target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %A, i64 %m) {
entry:
  br label %i.loop

i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %j.done ]
  br label %j.loop

j.loop:
  %j = phi i64 [ 0, %i.loop ], [ %j.next, %j.loop ]
  %trunc = trunc i64 %j to i32
  %mul = mul nsw i64 %i, %m
  %add = add nsw i64 %mul, %j
  %A.at = getelementptr inbounds i32, ptr %A, i64 %add
  store i32 %trunc, ptr %A.at, align 4
  %j.next = add nuw nsw i64 %j, 1
  %test = icmp slt i64 %j.next, 2
  br i1 %test, label %j.loop, label %j.done

j.done:
  %i.next = add nuw nsw i64 %i, 1
  %test.2 = icmp slt i64 %i.next, 2
  br i1 %test.2, label %i.loop, label %i.done

i.done:
  ret void
}
