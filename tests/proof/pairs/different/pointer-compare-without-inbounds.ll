; n=-2^62: false against true
define i1 @f(ptr %p, i64 %n) {
#if FIRST
%q = getelementptr i8, ptr %p, i64 %n
%c = icmp ult ptr %q, %p
#else
%c = icmp slt i64 %n, 0
#endif
ret i1 %c
}
