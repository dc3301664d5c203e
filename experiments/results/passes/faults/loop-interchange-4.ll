; RUN: opt < %s -S -passes=loop-interchange -loop-interchange-profitabilities=ignore | FileCheck %s
;
; Public report: https://github.com/llvm/llvm-project/issues/201273
;
; In opt 22.1.8, `loop-interchange` changes what this function does. With generated data: A[1][1]
; is 1 before the pass and 7 after it. No simpler function was found without: a guard around a
; loop. Default flags do not reach it: it needs -loop-interchange-profitabilities=ignore.
; `default<O2>` is not seen to fail. The checks expect that the pass leaves the function alone.
;
;   for (i = 0; i < 2; i++)
;     if (i != 0)
;       for (j = 0; j < 2; j++)
;         A[i][j] = 1;
;   /* a row has 16 elements */
;
; CHECK-LABEL: @f(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %i.loop
; CHECK: i.loop:
; CHECK-NEXT: %i = phi i64 [ 0, %entry ], [ %i.next, %after ]
; CHECK-NEXT: %test = icmp ne i64 %i, 0
; CHECK-NEXT: br i1 %test, label %then, label %after
; CHECK: then:
; CHECK-NEXT: br label %j.loop
; CHECK: j.loop:
; CHECK-NEXT: %j = phi i64 [ 0, %then ], [ %j.next, %j.loop ]
; CHECK-NEXT: %A.at = getelementptr inbounds [16 x i32], ptr %A, i64 %i, i64 %j
; CHECK-NEXT: store i32 1, ptr %A.at, align 4
; CHECK-NEXT: %j.next = add nuw nsw i64 %j, 1
; CHECK-NEXT: %test.2 = icmp slt i64 %j.next, 2
; CHECK-NEXT: br i1 %test.2, label %j.loop, label %j.done
; CHECK: j.done:
; CHECK-NEXT: br label %after
; CHECK: after:
; CHECK-NEXT: %i.next = add nuw nsw i64 %i, 1
; CHECK-NEXT: %test.3 = icmp slt i64 %i.next, 2
; CHECK-NEXT: br i1 %test.3, label %i.loop, label %i.done
; CHECK: i.done:
; CHECK-NEXT: ret void
; CHECK-NEXT: }

target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %A) {
entry:
  br label %i.loop

i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %after ]
  %test = icmp ne i64 %i, 0
  br i1 %test, label %then, label %after

then:
  br label %j.loop

j.loop:
  %j = phi i64 [ 0, %then ], [ %j.next, %j.loop ]
  %A.at = getelementptr inbounds [16 x i32], ptr %A, i64 %i, i64 %j
  store i32 1, ptr %A.at, align 4
  %j.next = add nuw nsw i64 %j, 1
  %test.2 = icmp slt i64 %j.next, 2
  br i1 %test.2, label %j.loop, label %j.done

j.done:
  br label %after

after:
  %i.next = add nuw nsw i64 %i, 1
  %test.3 = icmp slt i64 %i.next, 2
  br i1 %test.3, label %i.loop, label %i.done

i.done:
  ret void
}
