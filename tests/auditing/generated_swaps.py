"""Nests that `opt-22` swaps, each judged by running both versions natively. Nothing here uses polyloop."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random

EAGER = ("-cache-line-size=64", "-loop-interchange-profitabilities=ignore")
COMBINE = "instcombine<no-verify-fixpoint>,simplifycfg"
PREPARE = f"sroa,{COMBINE},loop(loop-rotate),{COMBINE},loop-simplify,lcssa"
HEAD = "extern unsigned A[48][48], B[48][48], C[16][16][16], S[48];\n"


@dataclass(frozen=True)
class Swap:
    source: str
    features: frozenset
    native: str
    """`same`, `differs`, `faults` or `hangs`."""


def drawn(rng, name):
    """A function, and its features. It is defined for `n` and `m` from -1 to 13."""
    features, counters = set(), "ijk"[: rng.choice((2, 2, 2, 3))]

    def header(at):
        c, outer = counters[at], counters[at - 1] if at else "m"
        start, bound = rng.randint(0, 2), rng.randint(4, 12)
        kinds = ["plain"] * 3 + ["down", "symbolic", "compound"]
        kind = rng.choice(kinds + ["compound", "second counter", "guarded"] * (2 if at else 0))
        features.add(kind)
        other = rng.choice((outer, outer, "n", f"{outer} + 2", f"12 - {outer}"))
        if kind == "down":
            return f"for (long {c} = {bound}; {c} > {start}; {c}--)"
        if kind == "symbolic":
            return f"for (long {c} = {start}; {c} < {rng.choice('nm')}; {c}++)"
        if kind == "compound":
            tests = rng.sample([f"({c} < {other})", f"({c} < {bound})"], 2)
            return f"for (long {c} = 0; {rng.choice((' & ', ' & ', ' && ', ' | ')).join(tests)}; {c}++)"
        if kind == "second counter":
            step = rng.choice(("2", "3", f"{outer} + 2", f"{outer} + 2"))
            test = rng.choice((f"{c}2 < 2 * {bound}", f"{c}2 < 2 * {bound}", f"{c} < {bound}"))
            return f"for (long {c} = 0, {c}2 = 0; {test}; {c}++, {c}2 += {step})"
        if kind == "guarded":
            return f"if (n > 0) for (long {c} = 0; {c} {rng.choice(('!=', '<'))} n; {c}++)"
        return f"for (long {c} = {start}; {c} < {bound}; {c}++)"

    loops = [header(at) for at in range(len(counters))]
    order = rng.sample(counters, len(counters))
    subscripts = "".join(f"[{rng.choice(('', '', '2 * ')) * (len(order) < 3)}{c}]" for c in order)
    cell, kind = ("C" if len(order) == 3 else "A") + subscripts, rng.choice(list(BODIES))
    values = ["3 * S[i] + 1", "B[j][i]", "i + 5 * j", "7"]
    values += [f"{c}2" for c, loop in zip(counters, loops, strict=True) if f"{c}2" in loop]
    body = BODIES[kind].format(cell=cell, value=rng.choice(values), bytes=rng.choice((4, 8, 200)))
    text = f"unsigned {name}(long n, long m) {{\n  unsigned s = 1;\n"
    text += "".join(f"{'  ' * at}{line}\n" for at, line in enumerate([*loops, body], 1))
    return text + "  return s;\n}\n", frozenset({*features, kind} - {"plain"})


BODIES = {
    "store": "{cell} = {value};",
    "update": "{cell} += {value};",
    "sum": "s += {cell} * ({value});",
    "condition": "if (B[i][j] > 100) {cell} = {value};",
    "memset": "{{ __builtin_memset(&B[j][i], i + j, {bytes}); {cell} = 1; }}",
}

# Each function runs in a child, on every pair of sizes and three kinds of data. The arrays lie in
# one arena with gaps between them, and all of that is compared.
DRIVER = r"""
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
enum { WORDS = 24576 };
unsigned arena[WORDS] __attribute__((aligned(64)));
static unsigned start[WORDS], kept[WORDS];
__asm__(".globl A, B, C, S; .set A, arena + 8192; .set B, arena + 28672;"
        ".set C, arena + 49152; .set S, arena + 77824");
typedef unsigned Function(long, long);
DECLARATIONS
static Function *pairs[][2] = {PAIRS};

static int differs(Function *before, Function *after) {
  unsigned state = 1, masks[] = {~0u, 255, 0};
  for (int kind = 0; kind < 3; kind++) {
    for (int at = 0; at < WORDS; at++) start[at] = (state = state * 1664525 + 1013904223) >> 8 & masks[kind];
    for (long n = -1; n <= 13; n++)
      for (long m = -1; m <= 13; m++) {
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 200000}, 0);
        memcpy(arena, start, sizeof arena);
        unsigned result = before(n, m);
        memcpy(kept, arena, sizeof arena);
        memcpy(arena, start, sizeof arena);
        if (after(n, m) != result || memcmp(kept, arena, sizeof arena)) return 1;
      }
  }
  return 0;
}

static const char *outcome(Function *before, Function *after) {
  int status;
  if (!fork()) _exit(differs(before, after));
  wait(&status);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGVTALRM ? "hangs" : "faults";
  return WEXITSTATUS(status) ? "differs" : "same";
}

int main(void) {
  for (unsigned at = 0; at < sizeof pairs / sizeof *pairs; at++) {
    const char *found = outcome(pairs[at][0], pairs[at][1]);
    /* What differs from itself is the generator's fault. */
    if (strcmp(found, "same") && strcmp(outcome(pairs[at][0], pairs[at][0]), "same")) return 1;
    puts(found);
  }
}
"""


def _run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def _interchanged(ir):
    """The new IR and the functions with a swap, or None if `opt` crashes."""
    command = ["opt-22", "-S", "-passes=loop-interchange", *EAGER, "-disable-symbolication"]
    command += ["-pass-remarks-output=/dev/stderr"]
    done = subprocess.run(command, input=ir, capture_output=True, text=True)
    swapped = re.findall(r"Name: +Interchanged\nFunction: +(\w+)", done.stderr)
    return None if done.returncode else (done.stdout, list(dict.fromkeys(swapped)))


def _compiled(sources):
    front = "clang-22 -w -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm"
    ir = _run(*front.split(), "-xc", "-", "-o-", text=HEAD + "".join(sources))
    return _run("opt-22", "-S", f"-passes={PREPARE}", text=ir)


def _swapped(functions):
    """Those on which `opt` crashes are left out."""
    if found := _interchanged(_compiled(text for text, _ in functions.values())):
        return found[1]
    items, middle = list(functions.items()), len(functions) // 2
    return _swapped(dict(items[:middle])) + _swapped(dict(items[middle:])) if middle else []


def swaps(seed, count, folder):
    """Of `count` nests, those that are swapped: a file with their IR before that, and each by name."""
    rng, folder = Random(seed), Path(folder)
    functions = {f"f{at}": drawn(rng, f"f{at}") for at in range(count)}
    names = _swapped(functions)
    before = _compiled(functions[name][0] for name in names)
    after, again = _interchanged(before)
    assert again == names
    (folder / "before.ll").write_text(before)
    (folder / "after.ll").write_text(re.sub(r"@f(\d+)\(", r"@after_f\1(", after))
    driver = DRIVER.replace("DECLARATIONS", "".join(f"Function {n}, after_{n};\n" for n in names))
    driver = driver.replace("PAIRS", ", ".join(f"{{{n}, after_{n}}}" for n in names))
    (folder / "driver.c").write_text(driver)
    files = (folder / name for name in ("driver.c", "before.ll", "after.ll"))
    _run("clang-22", "-w", "-O0", *files, "-o", folder / "driver")
    outcomes = zip(names, _run(folder / "driver").split(), strict=True)
    return folder / "before.ll", {name: Swap(*functions[name], found) for name, found in outcomes}
