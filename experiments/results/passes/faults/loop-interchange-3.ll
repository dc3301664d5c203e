; RUN: opt < %s -S -passes=loop-interchange | FileCheck %s
;
; Public report: no report found
;
; opt 22.1.8 crashes (SIGSEGV) in llvm::InductionDescriptor::isInductionPHI, in
; `loop-interchange`, on this function. No simpler function was found without: a guard around a
; loop. Default flags reach it. `default<O2>` is not seen to fail.
;
;   for (i = 0; i < 2; i++)
;     for (j = 0; j < n; j++)
;       for (k = 0; k < 2; k++)
;         A[j][k][i] = i;
;   /* a row has 16 elements */
;
; CHECK-LABEL: @f(

target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %A, i64 %n) {
entry:
  br label %i.loop

i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %j.end ]
  %test = icmp slt i64 0, %n
  br i1 %test, label %j.start, label %j.end

j.start:
  br label %j.loop

j.loop:
  %j = phi i64 [ 0, %j.start ], [ %j.next, %k.done ]
  br label %k.loop

k.loop:
  %k = phi i64 [ 0, %j.loop ], [ %k.next, %k.loop ]
  %trunc = trunc i64 %i to i32
  %A.at = getelementptr inbounds [16 x [16 x i32]], ptr %A, i64 %j, i64 %k, i64 %i
  store i32 %trunc, ptr %A.at, align 4
  %k.next = add nuw nsw i64 %k, 1
  %test.2 = icmp slt i64 %k.next, 2
  br i1 %test.2, label %k.loop, label %k.done

k.done:
  %j.next = add nuw nsw i64 %j, 1
  %test.3 = icmp slt i64 %j.next, %n
  br i1 %test.3, label %j.loop, label %j.done

j.done:
  br label %j.end

j.end:
  %i.next = add nuw nsw i64 %i, 1
  %test.4 = icmp slt i64 %i.next, 2
  br i1 %test.4, label %i.loop, label %i.done

i.done:
  ret void
}
