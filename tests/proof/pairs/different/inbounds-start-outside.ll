; inbounds from a base outside the object: poison is loaded from
define i8 @f(ptr %p) {
#if FIRST
%v = load i8, ptr %p
#else
%a = getelementptr i8, ptr %p, i64 -100000
%b = getelementptr inbounds i8, ptr %a, i64 100000
%v = load i8, ptr %b
#endif
ret i8 %v
}
