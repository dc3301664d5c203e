"""Loops that threads share or that their author jammed, rewritten and run beside their sources."""

import re
from collections import Counter
from contextlib import suppress
from random import Random

from running import output_of

import polyloop

HEAD = """#include <stdio.h>
#include <stddef.h>
unsigned X[9000], W[9000], Y[9000], ran[99];
"""
MAIN = """static void run(int id, void (*f)(int, int, int, unsigned *, const unsigned *, const unsigned *)) {
  static const int sizes[][3] = {{48, 19, 7}, {21, 33, 2}, {8, 4, 0}, {3, 1, 5}, {0, 5, 5}, {17, 0, 3}, {-2, 3, 3}};
  unsigned hash = 0;
  for (int at = 0; at < SIZES; at++) {
    for (unsigned i = 0; i < 9000; i++) X[i] = i * 7 % 31, W[i] = i % 13, Y[i] = i;
    f(sizes[at % 7][0], sizes[at % 7][1], sizes[at % 7][2], Y, at < 7 ? X : Y + 1, W);
    for (int i = 0; i < 9000; i++) hash = hash * 31 + Y[i];
  }
  printf("%d %u\\n", id, hash);
  if (ran[id]) printf("ran %d\\n", id);
}
"""
SIGNATURE = "(int n, int m, int l, unsigned *y, const unsigned *x, const unsigned *w)"
SCHEDULES = ("", "schedule(static)", "schedule(dynamic)", "schedule(guided, 2)", "schedule(static, 16)")  # fmt: skip


def _head(random, name, end, declared):
    kind = random.choice(["int", "int", "long", "size_t"])
    step = random.choice([1, 1, 2, 3])
    forms = [f"{name} = 0; {name} < {end}; {name} += {step}", f"{name} = 1; {end} >= {name}; ++{name}"]  # fmt: skip
    forms += [] if kind == "size_t" else [f"{name} = {end}; {name} > 0; {name} -= {step}"]
    is_early = random.random() < 0.4
    declared += [f"{kind} {name};"] if is_early else []
    return f"for ({'' if is_early else kind} {random.choice(forms)})"


def shared(random):
    """A function's body, the passes to try on it, and its traits."""
    declared, depth = ["unsigned t, sum = 0;"], random.choice([1, 1, 2])
    rows, columns = _head(random, "i", "n", declared), _head(random, "j", "m", declared)
    schedule, is_combined, has_sum = random.choice(SCHEDULES), *random.choices([True, False], k=2)
    copies = "t, j" if depth == 1 and declared[-1].endswith(" j;") else "t"
    clauses = f"{schedule} collapse({depth}) private({copies})" + (" reduction(+ : sum)" if has_sum else "")  # fmt: skip
    nest = f"""{rows} {columns} {{
  t = y[i * (m + 1) + j];
  for (int k = 0; k < l; k++) t += x[i * l + k] * w[j * l + k];
  y[i * (m + 1) + j] = t; {"sum += t;" if has_sum else ""}
}}"""
    team = f"num_threads({random.choice([2, 3, 5])})"
    if is_combined:
        code = f"#pragma omp parallel for {team} {clauses}\n{nest}"
    else:
        waits = random.choice(["", "nowait"])
        code = f"#pragma omp parallel {team}\n{{\n#pragma omp for {clauses} {waits}\n{nest}\n}}"
    body = f"{' '.join(declared)}\nif (n < 0) return;\n{code}\ny[8999] = sum;"
    passes = random.choice(["interchange(i,j)", "jam(i,3)", "tile(i,j,4)", "interchange(j,k)"])
    return body, passes, [f"collapse({depth})", schedule, "combined" if is_combined else "region"]


def jammed(random):
    """Likewise. Some have copies that depend on each other, which must be refused."""
    width, form = random.choice([2, 3, 4]), random.choice(["steps", "blocks", "absolute", "rows"])
    is_square, is_outside, is_chained = (random.random() < share for share in (0.3, 0.3, 0.2))
    outer = f"for (int i = 0; i + {width} <= n; i += {width})"
    each, row, cell = f"for (int u = 0; u < {width}; u++)", "(i + u)", "s[u]"
    if form == "blocks":
        outer, row = f"for (int i = 0; i < n / {width}; i++)", f"(i * {width} + u)"
    elif form == "absolute":
        each, row, cell = f"for (int u = i; u < i + {width}; u++)", "u", "s[u - i]"
    term, pointer = f"x[{row} * l + k]", ""
    if form == "rows":
        term, pointer = "own[u * l + k]", "const unsigned *own = x + i * l;"
    columns, column, sums = "for (int j = 0; j < m; j++)", "j", f"unsigned s[{width}];"
    factor, first = "unsigned c = w[j * l + k];", f"y[{row} * m + j]"
    if is_square:
        columns, column = "for (int j = 0; j < m - 1; j += 2)", "(j + v)"
        each, cell, sums = f"{each} for (int v = 0; v < 2; v++)", f"{cell}[v]", f"{sums[:-1]}[2];"
        factor, term = "const unsigned c = 3;", f"{term} * w[(j + v) * l + k]"
    first = f"y[({row} + 1) * m + {column} + 1]" if is_chained else random.choice(["0", first])
    body = f"""{sums if is_outside else ""}
{outer} {columns} {{
  {"" if is_outside else sums} {pointer}
  {each} {cell} = {first};
  for (int k = 0; k < l; k++) {{ {factor} {each} {cell} += {term} * c; }}
  {each} y[{row} * m + {column}] = {cell};
}}"""
    more = random.choice(["", ",interchange(i,j)", ",jam(i,2)"])
    traits = [form, *["square"] * is_square, *["outside"] * is_outside]
    return body, "unjam(i)" + ",unjam(j)" * is_square + more, traits


def compared(write, seed, count, *flags, overlaps=False):
    """The traits of the functions whose new code ran. It asserts that all print the same."""
    cases = [write(Random(f"{seed} {at}")) for at in range(count)]
    old, new, counts = [], [], Counter()
    for at, (body, passes, _) in enumerate(cases):
        old.append(text := f"void f{at}{SIGNATURE} {{\n{body}\n}}\n")
        new.append(text)
        with suppress(polyloop.Refused):
            result = polyloop.read("f.c", flags, source=f"typedef __SIZE_TYPE__ size_t;\n{text}").optimize(passes)  # fmt: skip
            remarks = [remark for nest in result.nests for remark in nest.remarks]
            assert not any(r.name in ("ReadBack", "InternalError") for r in remarks), (
                remarks,
                text,
            )
            new[-1] = re.sub(r"(safe = )(polyloop_kernel_\w+\(.*\));", rf"if ((\1\2)) __atomic_store_n(ran + {at}, 1, 0);", result.to_c())  # fmt: skip
        counts["refused"] += new[-1] == text
    calls = "".join(f"run({at}, f{at});" for at in range(count))
    main = f"#define SIZES {14 if overlaps else 7}\n{MAIN}int main(void) {{ {calls} }}\n"
    before, after = (output_of(HEAD + "".join(texts) + main, "-w", *flags) for texts in (old, new))
    lines = [line for line in after.splitlines() if not line.startswith("ran")]
    for (body, passes, _), first, second in zip(cases, before.splitlines(), lines, strict=True):
        assert first == second, f"seed {seed}: {passes}\n{body}"
    for at in map(int, re.findall(r"ran (\d+)", after)):
        counts.update(["ran", *cases[at][2]])
    return counts
