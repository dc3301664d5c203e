; RUN: opt < %s -S -passes=loop-interchange | FileCheck %s
;
; Public report: https://github.com/llvm/llvm-project/issues/202220
;
; In opt 22.1.8, `loop-interchange` changes what this function does. With generated data: A[1][0]
; is 1 before the pass and 0 after it. No simpler function was found without: a bound that depends
; on an outer loop; an exit test of two conditions. Default flags reach it. `default<O2>` is not
; seen to fail. The checks expect that the pass leaves the function alone.
;
;   for (i = 0; i < 2; i++) {
;     j = 0;
;     do {
;       A[j][i] = i;
;     } while (j++, (j < i + 1) & (j < 2));
;   }
;   /* a row has 16 elements */
;
; CHECK-LABEL: @f(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %i.loop
; CHECK: i.loop:
; CHECK-NEXT: %i = phi i64 [ 0, %entry ], [ %i.next, %j.done ]
; CHECK-NEXT: br label %j.loop
; CHECK: j.loop:
; CHECK-NEXT: %j = phi i64 [ 0, %i.loop ], [ %j.next, %j.loop ]
; CHECK-NEXT: %trunc = trunc i64 %i to i32
; CHECK-NEXT: %A.at = getelementptr inbounds [16 x i32], ptr %A, i64 %j, i64 %i
; CHECK-NEXT: store i32 %trunc, ptr %A.at, align 4
; CHECK-NEXT: %j.next = add nuw nsw i64 %j, 1
; CHECK-NEXT: %add = add nsw i64 %i, 1
; CHECK-NEXT: %test = icmp slt i64 %j.next, %add
; CHECK-NEXT: %test.2 = icmp slt i64 %j.next, 2
; CHECK-NEXT: %and = and i1 %test, %test.2
; CHECK-NEXT: br i1 %and, label %j.loop, label %j.done
; CHECK: j.done:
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
  %i = phi i64 [ 0, %entry ], [ %i.next, %j.done ]
  br label %j.loop

j.loop:
  %j = phi i64 [ 0, %i.loop ], [ %j.next, %j.loop ]
  %trunc = trunc i64 %i to i32
  %A.at = getelementptr inbounds [16 x i32], ptr %A, i64 %j, i64 %i
  store i32 %trunc, ptr %A.at, align 4
  %j.next = add nuw nsw i64 %j, 1
  %add = add nsw i64 %i, 1
  %test = icmp slt i64 %j.next, %add
  %test.2 = icmp slt i64 %j.next, 2
  %and = and i1 %test, %test.2
  br i1 %and, label %j.loop, label %j.done

j.done:
  %i.next = add nuw nsw i64 %i, 1
  %test.3 = icmp slt i64 %i.next, 2
  br i1 %test.3, label %i.loop, label %i.done

i.done:
  ret void
}
