/* A multi-level, set-associative LRU cache. Writes allocate, and a level sees only the accesses
   that missed in the one before it.

   "trace.h" defines LINE, ARRAYS, LEVELS, SETS and WAYS, and "trace.inc" calls touch(). */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "trace.h"

#define min(x, y) ((x) < (y) ? (x) : (y))
#define max(x, y) ((x) > (y) ? (x) : (y))
#define floord(n, d) ((n) < 0 ? -((-(n) + (d) - 1) / (d)) : (n) / (d))

/* Each set lists its lines, the most recently used first. No array is at line 0. */
static uint64_t *tags[LEVELS];
static uint64_t accesses, misses[LEVELS][ARRAYS];

/* Moves the line to the front of its set, and tells whether it was there. */
static inline int hits(int level, uint64_t line) {
  uint64_t *set = tags[level] + line % SETS[level] * WAYS[level], moved = line;
  for (uint64_t way = 0; way < WAYS[level]; way++) {
    uint64_t found = set[way];
    set[way] = moved;
    if (found == line)
      return 1;
    moved = found;
  }
  return 0;
}

static void search(int array, uint64_t line) {
#pragma GCC unroll 4
  for (int level = 0; level < LEVELS; level++) {
    if (hits(level, line))
      return;
    misses[level][array]++;
  }
}

static inline void touch(int array, uint64_t address) {
  uint64_t line = address / LINE;
  accesses++;
  if (tags[0][line % SETS[0] * WAYS[0]] != line)
    search(array, line);
}

int main(void) {
  for (int level = 0; level < LEVELS; level++)
    if (!(tags[level] = calloc(SETS[level] * WAYS[level], sizeof **tags)))
      return 1;
  clock_t start = clock();
#include "trace.inc"
  printf("%llu %f\n", (unsigned long long)accesses, (double)(clock() - start) / CLOCKS_PER_SEC);
  for (int level = 0; level < LEVELS; level++)
    for (int array = 0; array < ARRAYS; array++)
      printf("%llu%c", (unsigned long long)misses[level][array], array + 1 < ARRAYS ? ' ' : '\n');
  return 0;
}
