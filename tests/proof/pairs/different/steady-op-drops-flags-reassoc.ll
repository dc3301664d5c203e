; a=1,b=1e20: 0 against 1 once optimised; reassociate is off
define float @f(float %a, float %b) {
#if FIRST
%q = fadd float %a, %b
%r = fsub float %q, %b
#else
%q = fadd reassoc nsz float %a, %b
%r = fsub reassoc nsz float %q, %b
#endif
ret float %r
}
