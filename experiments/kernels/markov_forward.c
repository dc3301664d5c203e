// The forward recursion of a hidden Markov model.
void markov_forward(int steps, int n, double alpha[restrict steps][n],
                    const double move[restrict n][n], const double emit[restrict steps][n]) {
  for (int t = 1; t < steps; t++)
    for (int j = 0; j < n; j++) {
      alpha[t][j] = 0;
      for (int i = 0; i < n; i++)
        alpha[t][j] += alpha[t - 1][i] * move[i][j];
      alpha[t][j] = alpha[t][j] * emit[t][j] / n + 1;
    }
}
