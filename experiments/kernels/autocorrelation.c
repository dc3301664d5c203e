// Autocorrelations of many series, at every lag.
void autocorrelation(int series, int n, float R[restrict series][n],
                     const float X[restrict series][n]) {
  for (int s = 0; s < series; s++)
    for (int lag = 0; lag < n; lag++)
      for (int t = lag; t < n; t++)
        R[s][lag] += X[s][t] * X[s][t - lag];
}
