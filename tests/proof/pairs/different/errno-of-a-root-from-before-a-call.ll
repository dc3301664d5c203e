; With x = -1 and a g that clears errno, the first ends with EDOM and this one with 0.
declare void @g()
declare double @sqrt(double)
define void @f(double %x, ptr %p, ptr %q) {
 %y = call double @sqrt(double %x)
 store double %y, ptr %q
 call void @g()
#if FIRST
 %z = call double @sqrt(double %x)
 store double %z, ptr %p
#else
 store double %y, ptr %p
#endif
 ret void
}
