; arcp nsz added
define float @f(float %a, float %b) {
#if FIRST
%q = fdiv float %a, %b
#else
%q = fdiv arcp nsz float %a, %b
#endif
ret float %q
}
