// A very short loop: a filter with few taps.
void fir_filter(int n, int taps, float y[restrict n], const float x[restrict n + taps],
                const float c[restrict taps]) {
  for (int i = 0; i < n; i++)
    for (int t = 0; t < taps; t++)
      y[i] += c[t] * x[i + t];
}
