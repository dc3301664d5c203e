; A little of all that the reader looks at, for tests to spell in other ways.
source_filename = "spelt.c"
target datalayout = "e-i64:64-n32:64"
%cell = type <{ i32, [4 x i32], i64 }>
@grid = global [16 x [16 x %cell]] zeroinitializer
@limit = constant i32 16
@note = constant [9 x i8] c"a;b {c}, "
declare double @scale(double) #0
declare void @log(i32)
declare i32 @handler(...)

define i32 @sweep(i32 %n, ptr noalias %out) {
entry:
  %last = load i32, ptr @limit, align 4
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ], !annotation !0
  %rows = icmp slt i32 %i, %n
  br i1 %rows, label %inner, label %done
inner:
  %j = phi i32 [ 15, %outer ], [ %j.next, %inner ]
  %at = getelementptr inbounds [16 x [16 x %cell]], ptr @grid, i32 0, i32 %j, i32 %i, i32 1, i32 2
  %old = load i32, ptr %at, align 4, !annotation !0
  %new = xor i32 %old, -2
  store i32 %new, ptr %at, align 4
  %to = getelementptr inbounds [16 x double], ptr %out, i32 %j, i32 %i
  %half = call double @scale(double 5.000000e-01)
  store double %half, ptr %to, align 8
  %j.next = add nsw i32 %j, -1
  %more = icmp sgt i32 %j.next, 0
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add nsw i32 %i, 1
  br label %outer
done:
  ret i32 %last
}

define i32 @choose(i32 %n) personality ptr @handler {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k.next, %step ]
  switch i32 %k, label %call [
    i32 3, label %step
    i32 9, label %out
  ]
call:
  invoke void @log(i32 %k)
    to label %step unwind label %caught
step:
  %k.next = add i32 %k, 1
  br i1 true, label %loop, label %out
caught:
  %pad = landingpad { ptr, i32 }
    cleanup
  resume { ptr, i32 } %pad
out:
  ret i32 %k
}

attributes #0 = { nounwind willreturn memory(none) }
!0 = !{!"a ; b"}
