"""Random C nests, made to tempt LLVM into keeping array cells in registers."""

import random

_MAIN = """
#include <stdio.h>
static T data[3][24][24];
__attribute__((noinline))
static void run(void f(int, int, T (*)[24], T (*)[24], T (*)[24]), int overlap) {
  for (int n = 0; n < 12; n += 1 + n / 2) {
    T *cells = &data[0][0][0];
    for (int t = 0; t < 3 * 24 * 24; t++) cells[t] = t * 7 % 13;
    f(n, 13 - n, data[0] + 4, data[!overlap] + 5, data[2] + 4);
    double sum = 0;
    for (int t = 0; t < 3 * 24 * 24; t++) sum += (double)cells[t] * (t % 17 + 1);
    printf("%a\\n", sum);
  }
}
"""


def _kernel(rng, name, restrict):
    def cell(counters, arrays="AABC"):
        def index():
            counter = rng.choice([*counters, counters[-1]])
            return rng.choice([counter] * 3 + [f"{counter} - 1", f"{counter} + 1", "2"])

        return f"{rng.choice(arrays)}[{index()}][{index()}]"

    def statement(counters):
        target = cell(counters[: rng.choice([len(counters), max(len(counters) - 1, 1)])], "AAB")
        reads = [cell(counters[: rng.randint(1, len(counters))]), cell(counters)]
        return rng.choice(
            [
                f"{target} += {reads[0]} / 8 - {reads[1]} / 4;",
                f"{target} = ({reads[0]} * 3 + {reads[1]}) / 4;",
                f"if ({reads[0]} > 5) {target} = {reads[1]};",
                f"{target} = {reads[1]};",
                f"{target} = 0;",
            ]
        )

    def loop(outer):
        counter = "ijk"[len(outer)]
        counters, bound = [*outer, counter], rng.choice(["n", "m", "9", *outer[-1:]])
        head = rng.choice(
            [f"int {counter} = 1; {counter} < {bound}; {counter}++"] * 3
            + [f"int {counter} = {bound}; {counter} > 0; {counter}--"]
        )
        parts = [statement(counters) for _ in range(rng.choice([0, 0, 1, 2]))]
        deeper = len(outer) == 0 or (len(outer) == 1 and rng.random() < 0.5)
        parts.append(loop(counters) if deeper else statement(counters))
        rng.shuffle(parts)
        return f"for ({head}) {{ {' '.join(parts)} }}"

    arrays = ", ".join(f"T (*{'restrict ' * restrict}{array})[24]" for array in "ABC")
    return f"__attribute__((noinline)) void {name}(int n, int m, {arrays}) {{ {loop([])} }}"


def random_program(seed, kernels, element):
    """Two kernels in three have `restrict` arrays. The others also run on overlapping ones."""
    rng = random.Random(seed)
    lines, calls = [f"typedef {element} T;", _MAIN], []
    for number in range(kernels):
        restrict = number % 3 > 0
        lines.append(_kernel(rng, f"kernel{number}", restrict))
        calls += [f"run(kernel{number}, {overlap});" for overlap in range(2 - restrict)]
    return "\n".join([*lines, f"int main(void) {{ {' '.join(calls)} }}", ""])
