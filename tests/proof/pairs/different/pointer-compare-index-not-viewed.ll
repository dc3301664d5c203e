; n=-2, p inside an array: true against false
define i1 @f(ptr %p, i64 %n) {
#if FIRST
%h = lshr i64 %n, 1
%k = shl i64 %h, 1
%q = getelementptr inbounds i8, ptr %p, i64 %k
%c = icmp ult ptr %q, %p
ret i1 %c
#else
ret i1 false
#endif
}
