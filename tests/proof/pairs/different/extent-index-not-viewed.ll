; n=-4: the first reads p[-4] only; the second also p[1000000]
define i8 @f(ptr %p, i64 %n) {
%c = icmp slt i64 %n, -2
br i1 %c, label %y, label %z
y:
#if !FIRST
%g = getelementptr i8, ptr %p, i64 1000000
%w = load i8, ptr %g
#endif
%h = lshr i64 %n, 1
%k = shl i64 %h, 1
%q = getelementptr inbounds i8, ptr %p, i64 %k
%v = load i8, ptr %q
ret i8 %v
z:
ret i8 0
}
