; RUN: opt < %s -S -passes=loop-fusion | FileCheck %s
;
; Public report: https://github.com/llvm/llvm-project/issues/186459 and https://github.com/llvm/llvm-project/issues/191238
;
; In opt 22.1.8, `loop-fusion` changes what this function does. With generated data: A[0] is 28
; before the pass and 1 after it. No simpler function was found without: an address that a loop
; does not change. Default flags reach it. `default<O2>` is not seen to fail. The checks expect
; that the pass leaves the function alone.
;
;   for (i = 0; i < 2; i++)
;     A[0] = B[0];
;   for (i = 0; i < 2; i++)
;     B[0] = 1;
;
; CHECK-LABEL: @f(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %i.loop
; CHECK: i.loop:
; CHECK-NEXT: %i = phi i64 [ 0, %entry ], [ %i.next, %i.loop ]
; CHECK-NEXT: %B.at = getelementptr inbounds i32, ptr %B, i64 0
; CHECK-NEXT: %load = load i32, ptr %B.at, align 4
; CHECK-NEXT: %A.at = getelementptr inbounds i32, ptr %A, i64 0
; CHECK-NEXT: store i32 %load, ptr %A.at, align 4
; CHECK-NEXT: %i.next = add nuw nsw i64 %i, 1
; CHECK-NEXT: %test = icmp slt i64 %i.next, 2
; CHECK-NEXT: br i1 %test, label %i.loop, label %i.done
; CHECK: i.done:
; CHECK-NEXT: br label %i.2.loop
; CHECK: i.2.loop:
; CHECK-NEXT: %i.2 = phi i64 [ 0, %i.done ], [ %i.2.next, %i.2.loop ]
; CHECK-NEXT: %B.at.2 = getelementptr inbounds i32, ptr %B, i64 0
; CHECK-NEXT: store i32 1, ptr %B.at.2, align 4
; CHECK-NEXT: %i.2.next = add nuw nsw i64 %i.2, 1
; CHECK-NEXT: %test.2 = icmp slt i64 %i.2.next, 2
; CHECK-NEXT: br i1 %test.2, label %i.2.loop, label %i.2.done
; CHECK: i.2.done:
; CHECK-NEXT: ret void
; CHECK-NEXT: }

target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %A, ptr noalias %B) {
entry:
  br label %i.loop

i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.loop ]
  %B.at = getelementptr inbounds i32, ptr %B, i64 0
  %load = load i32, ptr %B.at, align 4
  %A.at = getelementptr inbounds i32, ptr %A, i64 0
  store i32 %load, ptr %A.at, align 4
  %i.next = add nuw nsw i64 %i, 1
  %test = icmp slt i64 %i.next, 2
  br i1 %test, label %i.loop, label %i.done

i.done:
  br label %i.2.loop

i.2.loop:
  %i.2 = phi i64 [ 0, %i.done ], [ %i.2.next, %i.2.loop ]
  %B.at.2 = getelementptr inbounds i32, ptr %B, i64 0
  store i32 1, ptr %B.at.2, align 4
  %i.2.next = add nuw nsw i64 %i.2, 1
  %test.2 = icmp slt i64 %i.2.next, 2
  br i1 %test.2, label %i.2.loop, label %i.2.done

i.2.done:
  ret void
}
