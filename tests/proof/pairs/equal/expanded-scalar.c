// A sum becomes an array of sums, so that the loops can be exchanged.
double x[100][80], mean[80];
void f(void) {
#if FIRST
  for (int j = 0; j < 80; j++) {
    double s = 0;
    for (int i = 0; i < 100; i++) s += x[i][j];
    mean[j] = s / 100;
  }
#else
  double s[80];
  for (int j = 0; j < 80; j++) s[j] = 0;
  for (int i = 0; i < 100; i++)
    for (int j = 0; j < 80; j++) s[j] += x[i][j];
  for (int j = 0; j < 80; j++) mean[j] = s[j] / 100;
#endif
}
