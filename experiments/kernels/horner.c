// A recurrence's latency: a polynomial for each point, by Horner's rule.
void horner(int n, int terms, double y[restrict n], const double x[restrict n],
            const double c[restrict n][terms]) {
  for (int i = 0; i < n; i++)
    for (int t = 0; t < terms; t++)
      y[i] = y[i] * x[i] + c[i][t];
}
