"""One program that runs each function and its rewrite from the same state, at a hundred sizes."""

import re
import subprocess
from collections import defaultdict

from generated.features import DECLARATIONS

REFUSED = "polyloop's own message stops the build"
HEAD = "#include <errno.h>\n#include <math.h>\n#include <stddef.h>\nint entered;"
DRIVER = """
#include <stdio.h>
#include <string.h>
int atoi(const char *);
typedef unsigned function(int, int, unsigned, unsigned *, unsigned *);
#define STATE(X) X(A) X(B) X(V) X(F) X(bodies) X(global) X(cursor) X(level) X(drawn) X(units) \\
  X(E) X(grid) X(L) X(D)
#define FIELD(x) __typeof__(x) x;
#define SAVE(x) memcpy(&s->x, &x, sizeof x);
#define LOAD(x) memcpy(&x, &start.x, sizeof x);
static struct __attribute__((packed)) state { STATE(FIELD) long result, after[8]; } start, ends[2];
static void run(function *f, int n, int m, struct state *s) {
  unsigned *p = (n + m) %% 3 ? F : V, *q = m %% 2 ? F + 200 : p + 1;
  int x;
  start.grid.rows = n, columns = m;
  STATE(LOAD)
  memset(after, 0, sizeof after);
  for (x = 0; x < 128; x++) R[x] = m == 4 ? A[x] : F + x * 5 %% 127 * (n %% 4 ? 64 : 3);
  entered = 0;
  s->result = f(n, m, (unsigned)(n < 0 ? m + 3 : n), p, q);
  STATE(SAVE) SAVE(after)
}
int main(int count, char **words) {
  static function *const pairs[][2] = {%s};
  static const int sizes[] = {-3, 0, 1, 2, 3, 4, 5, 7, 8, 11};
  unsigned seed = 1, at, x, word;
  for (x = 0; x < offsetof(struct state, D); x += 4) {
    word = (seed = seed * 1664525u + 1013904223u) >> 8;
    memcpy((char *)&start + x, &word, 4);
  }
  for (x = 0; x < 64 * 64; x++) start.D[x / 64][x %% 64] = x * 37 %% 101 / 7.0;
  for (at = atoi(words[count - 1]); at < sizeof pairs / sizeof *pairs; at++) {
    const char *verdict = "idle";
    for (x = 0; x < 100 && *verdict != 'd'; x++) {
      run(pairs[at][0], sizes[x / 10], sizes[x %% 10], &ends[0]);
      run(pairs[at][1], sizes[x / 10], sizes[x %% 10], &ends[1]);
      if (memcmp(&ends[0], &ends[1], sizeof start)) verdict = "differs";
      else if (*verdict == 'i' && entered && memcmp(&start, &ends[1], offsetof(struct state, result)))
        verdict = "ran";
    }
    printf("%%s %%d %%d\\n", verdict, sizes[(x - 1) / 10], sizes[(x - 1) %% 10]);
    fflush(stdout);
  }
  return 0;
}
"""
FLAGS = "-Wall", "-Wextra", "-fopenmp", "-ffp-contract=off", "-DPOLYLOOP_ALWAYS", "batch.c", "-lm"
ENVIRONMENT = {
    "OMP_NUM_THREADS": "3",
    "OMP_WAIT_POLICY": "passive",
    "ASAN_OPTIONS": "detect_leaks=0",
}


def compared(cases, prelude, command, folder):
    """By position, a verdict for each case. By name, such as `old0`, each function's warnings."""
    verdicts, warnings = {}, defaultdict(list)
    while left := [at for at in range(len(cases)) if at not in verdicts]:
        (folder / "batch.c").write_text(_program({at: cases[at] for at in left}, prelude))
        built = subprocess.run([*command, *FLAGS], cwd=folder, capture_output=True, text=True)
        if built.returncode:
            verdicts |= _unbuilt(built.stderr, left)
            continue
        for name, message in re.findall(r"(?m)^(\w+):\d+:\d+: warning: (.*)", built.stderr):
            warnings[name].append(message)
        verdicts |= dict(zip(left, _run(folder / "a.out", len(left)), strict=True))
    return verdicts, warnings


def _program(cases, prelude):
    parts = [prelude, *DECLARATIONS.values(), HEAD]
    for at, case in cases.items():
        parts.append(f'#line 1 "old{at}"\nunsigned old{at}{case.old}')
        new = f'#line 1 "new{at}"\n{case.before}unsigned new{at}{case.new}'
        parts.append(new.replace("polyloop_kernel_f", f"polyloop_kernel_new{at}"))
    pairs = ", ".join(f"{{old{at}, new{at}}}" for at in cases)
    return "\n".join([*parts, '#line 1 "driver"', DRIVER % pairs])


def _unbuilt(messages, left):
    """The verdicts of the cases that the compiler's errors name, or else of all that are left."""
    errors = defaultdict(list)
    for found in re.finditer(r"(?m)^(?:old|new)(\d+):\d+:\d+: error: .*", messages):
        errors[int(found[1])].append(found[0])
    return {
        at: REFUSED if re.match(r"new.*error: .*polyloop:", own[0]) else f"no build: {own[:3]}"
        for at, own in errors.items()
    } or dict.fromkeys(left, f"no build: {messages[-2000:]}")


def _run(program, count):
    """After a crash, it goes on with the next case."""
    verdicts = []
    while len(verdicts) < count:
        command = [program, str(len(verdicts))]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=300, env=ENVIRONMENT)
        verdicts += ran.stdout.splitlines()
        verdicts += [f"crash {ran.returncode}: {ran.stderr[:600]}"] if ran.returncode else []
    return verdicts
