; RUN: opt < %s -S -passes=loop-interchange | FileCheck %s
;
; Public report: https://github.com/llvm/llvm-project/issues/200796
;
; In opt 22.1.8, `loop-interchange` changes what this function does. With generated data: A[64] is
; 1 before the pass and 0 after it (4 cells of A differ). No simpler function was found without: a
; `memset`. Default flags reach it. `default<O2>` is not seen to fail. The checks expect that the
; pass leaves the function alone.
;
;   for (i = 0; i < 2; i++)
;     for (j = 0; j < 2; j++)
;       memset(&A[j][i], i, 72);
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
; CHECK-NEXT: %A.at = getelementptr inbounds [16 x i32], ptr %A, i64 %j, i64 %i
; CHECK-NEXT: %trunc = trunc i64 %i to i8
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr %A.at, i8 %trunc, i64 72, i1 false)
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

declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #0

define void @f(ptr noalias %A) {
entry:
  br label %i.loop

i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %j.done ]
  br label %j.loop

j.loop:
  %j = phi i64 [ 0, %i.loop ], [ %j.next, %j.loop ]
  %A.at = getelementptr inbounds [16 x i32], ptr %A, i64 %j, i64 %i
  %trunc = trunc i64 %i to i8
  call void @llvm.memset.p0.i64(ptr %A.at, i8 %trunc, i64 72, i1 false)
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

attributes #0 = { nocallback nofree nounwind willreturn memory(argmem: write) }
