/* Forms of code that the generated nests do not have. */
#define N 100
#define FOR(counter) for (int counter = 0; counter < N; counter++)
float A[N][N], B[N][N], T[N][N][N], V[N], W[N][1];
int I[N][N], at[N];
struct { float x, y; } S[N][N];

int integer_sum(void) { int s = 0; FOR(i) FOR(j) s += I[j][i]; return s; }
float float_sum(void) { float s = 0; FOR(i) FOR(j) s += A[j][i]; return s; }
void temporary(void) { FOR(i) FOR(j) { float t = A[j][i]; B[j][i] = t * t; } }
void column_sum(void) { FOR(i) { float t = 0; FOR(j) t += A[j][i]; V[i] = t; } }
void set_up(void) { FOR(i) { V[i] = 0; FOR(j) V[i] += A[j][i]; } }
void down(void) { FOR(i) for (int j = N - 1; j > 0; j--) A[j][i] = A[j - 1][i]; }
void step(void) { FOR(i) for (int j = 3; j < N; j += 3) A[j][i] = A[j - 3][i]; }
void condition(void) { FOR(i) FOR(j) if (B[j][i] > 0) A[j][i] = 1; }
void off_diagonal(void) { FOR(i) FOR(j) if (i != j) A[j][i] = 1; }
void gather(void) { FOR(i) FOR(j) A[j][i] = B[at[j]][i]; }
void scatter(void) { FOR(i) FOR(j) A[at[j]][i] = B[j][i]; }
void fields(void) { FOR(i) FOR(j) S[j][i].x = S[j][i].y; }
void early_exit(void) { FOR(i) FOR(j) { if (A[j][i] < 0) break; B[j][i] = 1; } }
void first_plane(void) { FOR(i) FOR(j) FOR(k) T[0][j][k] = 1; }
void first_column(void) { FOR(i) FOR(j) FOR(k) T[k][j][0] += 1; }
void narrow_rows(void) { FOR(i) FOR(j) W[j][0] = B[j][i]; }
static void square(void) { FOR(i) FOR(j) A[i][j] += B[j][i] * B[j][i]; }

void siblings(void) {
  FOR(i) {
    FOR(j) A[j][i] = 1;
    FOR(j) B[j][i] = 1;
  }
}

void narrow_counters(int n, float P[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      P[j][i] = 1;
}
