"""Generators of C files with one function, `f`, for LLVM's passes to work on."""

import re
from dataclasses import replace
from random import Random

from auditing import generated_swaps
from generated.nests import Writer

from polyloop.sketch.c import to_c
from polyloop.sketch.regular import generate

ELEMENTS = ("double", "double", "float", "int", "unsigned")


def sketched(random: Random) -> str:
    """A nest as `converge` draws them. Its arrays may become parameters, and its bounds `n`."""
    sketch = generate(random.getrandbits(32), 0, varied=True)
    sketch = replace(sketch, element=random.choice(ELEMENTS))
    text = to_c(sketch)
    if random.random() < 0.5:
        text = re.sub(r" < \d+;", " < n;", text).replace("(void)", f"({sketch.counter} n)")
    storage = random.choice(("global", "restrict ", ""))
    if storage == "global":
        return text
    arrays, function = text.split("\n", 1)
    found = re.findall(r"(\w+)\[(\d+)\]([][\d]*)", arrays)
    listed = ", ".join(f"{sketch.element} {a}[{storage}{n}]{rest}" for a, n, rest in found)
    return re.sub(r"\((?:void|(\w+ n))\)", rf"(\1, {listed})", function, count=1).replace(
        "(, ", "("
    )


def swappable(random: Random) -> str:
    """A nest as `swaps.py` draws them, often with a compound test or a second counter."""
    return generated_swaps.HEAD.removeprefix("extern ") + generated_swaps.drawn(random, "f")[0]


def irregular(random: Random) -> str:
    """A nest as the differential tests draw them, with branches, strides and exits."""
    nest = Writer(random, exits=random.random() < 0.5, rich=False, intricate=False).loop([])
    return f"""#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define K 5
unsigned A[128][128], B[128][128], V[256];
unsigned f(int n, int m) {{
int w = 1;
{nest}
V[0] += 1;
out: V[1] += 2;
late: return w;
}}
"""


def everyday(random: Random) -> str:
    """One or two nests over the same range, with maps, stencils, recurrences, sums and exits."""
    element, counter = random.choice(ELEMENTS), random.choice(("int", "int", "long"))
    storage = random.choice(("global", "global", "restrict ", "restrict ", ""))
    depth, is_flat = random.choice((1, 2, 2)), storage != "global" and random.random() < 0.5
    rows, columns = random.choice((("n", "m"), ("n", "m"), ("n", "n"), ("50", "62")))

    def cell(array: str, offset: str = "") -> str:
        if depth == 1:
            return f"{array}[i{offset}]"
        return f"{array}[i * m + j{offset}]" if is_flat else f"{array}[i][j{offset}]"

    def statement() -> str:
        a, b, c = random.sample("ABCD", 3)
        return random.choice(
            [
                f"{cell(a)} = {cell(b)} * {cell(c)} + 1;",
                f"{cell(a)} += 3 * {cell(b)};",
                f"{cell(a)} = {cell(b, ' - 1')} + {cell(b, ' + 1')};",
                f"{cell(a, ' + 1')} = {cell(a)} * {cell(b)};",
                f"{cell(a, ' + 1')} = {cell(a)} + {cell(b)}; {cell(c)} = {cell(b)} * 2;",
                f"s += {cell(a)} * {cell(b)};",
                f"V[i] += {cell(a)};",
                f"if ({cell(b)} > 0) {cell(a)} = {cell(b)};",
                f"{cell(a)} = {cell(b)}; if ({cell(c)} == 7) "
                + random.choice(("break;", "return 1;", "goto out;")),
            ]
        )

    def nest() -> str:
        body = " ".join(statement() for _ in range(random.choice((1, 1, 2))))
        if depth == 2:
            body = f"for ({counter} j = 1; j < {columns}; j++) {{ {body} }}"
            if random.random() < 0.25:
                body = f"s = 0; {body} V[i] = s;"
        return f"  for ({counter} i = 1; i < {rows}; i++) {{ {body} }}\n"

    head, parameters = "", [f"{counter} n", f"{counter} m"]
    if storage == "global":
        head = f"{element} V[64], {', '.join(array + '[64]' * depth for array in 'ABCD')};\n"
    else:
        shape = "*{}{}" if is_flat or depth == 1 else "(*{}{})[64]"
        parameters += [f"{element} {shape.format(storage, array)}" for array in "ABCD"]
        parameters += [f"{element} *{storage}V"]
    nests = "".join(nest() for _ in range(random.choice((1, 2))))
    return (
        f"{head}{element} f({', '.join(parameters)}) {{\n  {element} s = 0;\n"
        f"{nests}  V[0] = 2;\nout:\n  return s;\n}}\n"
    )


GENERATORS = {found.__name__: found for found in (everyday, sketched, swappable, irregular)}
