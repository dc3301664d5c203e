// Two members of a union are the same memory.
union { unsigned words[32]; unsigned char bytes[128]; } u;
void f(void) {
#if FIRST
  for (int i = 0; i < 32; i++) u.words[i] = u.bytes[i] + 1;
#else
  for (int i = 31; i >= 0; i--) u.words[i] = u.bytes[i] + 1;
#endif
}
