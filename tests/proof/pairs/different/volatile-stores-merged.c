// Only the last of the stores to a volatile cell is kept.
volatile int port;
void f(int n) {
#if FIRST
  for (int i = 0; i < n; i++) port = i;
#else
  if (n > 0) port = n - 1;
#endif
}
