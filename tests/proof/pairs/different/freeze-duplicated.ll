; x=INT_MAX: 0 against anything
define void @f(ptr noalias %p, ptr noalias %o) {
%x = load i32, ptr %p
%y = add nsw i32 %x, 1
%z = freeze i32 %y
#if FIRST
%d = sub i32 %z, %z
#else
%w = freeze i32 %y
%d = sub i32 %z, %w
#endif
store i32 %d, ptr %o
ret void
}
