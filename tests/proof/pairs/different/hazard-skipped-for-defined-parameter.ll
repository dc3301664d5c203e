; a^b=-1: sub nuw 4, 5 is poison
define i32 @f(i32 %a, i32 %b) {
%p = xor i32 %a, %b
%s = add i32 %p, 5
%c = icmp ult i32 %s, 10
br i1 %c, label %y, label %n
y:
#if FIRST
ret i32 %p
#else
%r = sub nuw i32 %s, 5
ret i32 %r
#endif
n:
ret i32 0
}
