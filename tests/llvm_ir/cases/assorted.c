// Constructs that the reader must carry through unchanged in meaning.
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct cell { char tag; short s[3]; double v[4]; int *link; };
struct __attribute__((packed)) tight { char c; long l; };
union word { float f; unsigned u; unsigned char b[4]; };
typedef int four __attribute__((vector_size(16)));

struct cell cells[9];
struct tight tights[7];
int grid[6][10] = {{1, 2}, {3}}, numbers[40], *rows[6];
long double wide[8];
double complex waves[8];
four vectors[5];
_Atomic int ticks;

#define KEPT __attribute__((noinline))

KEPT void fields(struct cell *p, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 1; j < 4; j++) {
      p[i].v[j] = p[i].v[j - 1] * 0.1 + p[i].s[j - 1] + (p[i].link ? *p[i].link : -0.0);
      p[i].tag += j, p[i].s[3 - j] -= i, p[i].link = &numbers[i + j];
      tights[i % 7].l += tights[j].c++ << i;
    }
}

KEPT unsigned bits(unsigned n) {
  unsigned h = 7, a = 1, b = 2;
  for (unsigned char i = 250; i != n; i++) {
    union word w = {.f = i * 0.3f};
    unsigned t = a;
    a = b, b = t;
    h = (h >> 3 | h << 29) ^ w.u / (w.b[i & 3] | 1) ^ (int)h >> 7 ^ ~a % 13 ^ -(h > b);
    h += (signed char)h + (long)(short)h / 3 + (w.f < 1.0f) + isnan(w.f / i) + !(w.f >= 2);
  }
  return h + 3 * a;
}

KEPT long pointers(int *p, int *end, int **r) {
  long sum = 0;
  for (int *q = end; p < q; p += 2, q--) {
    sum += *p * (q - p) + *(short *)((char *)p + 2);
    *(q[-1] & 1 ? p : q - 1) += 3;
  }
  for (int i = 0; i < 6; i++)
    for (int j = 9; j > 0; j--)
      r[i][j] += r[5 - i][j - 1] + grid[i][9 - j] + ((int *)grid)[i * 7 + j];
  return sum + *p;
}

KEPT int control(int n) {
  int s = 0;
  for (int i = 0; i < n && s < 900; i++) {
    int scratch[4] = {i, s};
    for (int j = 0; j < 4; j++) {
      switch ((i + j) % 5) {
      case 0: continue;
      case 1: case 3: s += scratch[j & 1];
      case 2: scratch[j] += 2; break;
      default: if (s % 17 == 16) return -scratch[i & 3];
      }
      s += ++ticks;
    }
  }
  return s;
}

KEPT int two_entries(int n) {
  int s = 0;
  if (n & 1) goto middle;
  while (n > 0) {
    for (int i = 0; i < n; i++) s += numbers[i];
  middle:
    n -= 3, s ^= n;
  }
  return s;
}

KEPT double others(int n) {
  double s = 0;
  for (int i = 1; i < n; i++) {
    double line[n];
    for (int j = 0; j < n; j++) line[j] = sqrt(i + j);
    for (int j = 0; j < n; j++) s = s * 0.5 + line[n - 1 - j];
  }
  for (int i = 1; i < 5; i++) {
    wide[i] = wide[i - 1] / 3 + i, waves[i] = waves[i - 1] * I + i;
    vectors[i] = vectors[i - 1] * 3 + i;
    memset(grid[i], 0, i * sizeof(int));
    memcpy(grid[i - 1] + 5, numbers + i, 3 * sizeof(int));
  }
  return s + wide[4] + cimag(waves[4]) + vectors[4][2];
}

int main(void) {
  for (int i = 0; i < 40; i++) numbers[i] = i * i % 23, rows[i % 6] = grid[i % 6];
  fields(cells, 9);
  for (int i = 0; i < 9; i++) printf("%a %d %ld\n", cells[i].v[3], cells[i].tag, tights[i % 7].l);
  printf("%u %ld\n", bits(9), pointers(numbers, numbers + 40, rows));
  for (int n = 0; n < 12; n++) printf("%d %d %a\n", control(n), two_entries(n), others(n));
  for (int i = 0; i < 60; i++) printf("%d ", grid[i / 10][i % 10]);
}
