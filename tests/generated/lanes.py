"""Random loops over `j` with what vectors find hard: mixed widths, branches, calls and updates.

Each guard in them protects something that would trap, overflow or raise in an idle lane.
"""

from contextlib import suppress
from random import Random
from typing import NamedTuple

import polyloop

INTEGERS = {"U": "unsigned char", "S": "short", "I": "int", "W": "unsigned", "L": "long"}
REALS = {"F": "float", "D": "double"}
SHAPES = ("plain", "clamp", "arms", "block", "skip", "call", "scratch", "channels", "long")
SHAPES += ("record", "position", "count", "sum", "histogram", "compact", "fork")
_IN_ORDER = SHAPES[9:]
_MAIN = """
static void mix(unsigned long *hash, double x) {
  unsigned long bits = 0;
  if (x == x) memcpy(&bits, &x, sizeof x);
  *hash = *hash * 1099511628211 + bits + (bits >> 29);
}
int main(void) {
  static const double values[] = {1, 2, 0.3, 7, -1, 0, -0.0, -9.5, 40, 1e30, -1e-30, NAN};
  static const int numbers[] = {1, 2, 0, 7, -1, 3, 100, -90, 5, 255, 4, -3};
  unsigned seed = 1;
  for (unsigned f = 0; f < sizeof all / sizeof *all; f++) {
    unsigned long hash = 0;
    for (int n = 0; n < 76; n += 1 + n / 4) {
      for (int at = 0; at < 3 * 240; at++) {
#define NEXT(table) table[((seed = seed * 1664525 + 1013904223) >> 8) %% (n %% 3 * 4 + 4)]
        %s
      }
      feclearexcept(FE_ALL_EXCEPT);
      errno = 0;
      double result = all[f](n, NEXT(numbers));
      int flags = FLAGS ? fetestexcept(FE_ALL_EXCEPT) : 0;
      mix(&hash, errno), mix(&hash, flags), mix(&hash, result);
      for (int at = 0; at < 64; at++) mix(&hash, bins[at %% 16]), mix(&hash, kept[at]);
      for (int at = 0; at < 3 * 240; at++) %s;
    }
    printf("%%lx\\n", hash);
  }
}
"""


class Kernel(NamedTuple):
    shape: str
    text: str
    passes: str


class _Writer:
    def __init__(self, random, at="j"):
        self.random, self.pick, self.at = random, lambda *a: random.choice(a), at
        is_wide = random.random() < 0.5
        self.integers = "USIWL" if is_wide else "USIW"
        self.reals = "FD" if is_wide else "F"

    def cell(self, names, row=None):
        at = self.at if row else self.pick(*[self.at] * 5, f"{self.at} + 1", "3")
        return f"{self.pick(*names)}[{row or 0}][{at}]"

    def integer(self, depth):
        if not depth:
            return self.pick(*[f"(int){self.cell(self.integers)}"] * 5, "s", "3")
        a, b, d = self.integer(depth - 1), self.integer(0), self.integer(0)
        x = self.cell(self.reals)
        return self.pick(
            f"({a} {self.pick(*'+-^&')} {b})",
            f"({a} / 200 + ({b} >> (s & 7)))",
            f"({self.test(depth - 1)} ? {a} : {b})",
            f"({d} != 0 ? {a} / {d} : 1)",
            f"({d} > -2 && {d} < 2 ? {d} * 2000000000 >> 24 : {a})",
            f"({d} >= 0 && {d} < 8 ? table[{d}] + (1 << {d}) : {a})",
            f"({x} > -100 && {x} < 100 ? (int){x} : {a})",
            f"({self.pick('unsigned char', 'short', 'signed char')}){a}",
            f"abs({a})",
        )

    def real(self, depth):
        if not depth:
            return self.pick(*[self.cell(self.reals)] * 4, f"(float){self.cell(self.integers)}")
        a, b = self.real(depth - 1), self.real(depth - 1)
        return self.pick(
            f"({a} {self.pick(*'+-*/')} {b})",
            f"({a} * 0.1{'f' * (self.reals == 'F')} + (float){self.integer(depth - 1)})",
            f"({self.test(depth - 1)} ? {a} : {b})",
            f"fabsf((float){a})",
        )

    def test(self, depth):
        value = self.pick(self.integer, self.real)
        first = f"{value(depth)} {self.pick('<', '>=', '==', '>')} {self.pick(value(0), '1')}"
        second = f"{self.cell(self.integers + self.reals)} > 1"
        return self.pick(first, first, f"({first} && {second})", f"!({first} || {second})")

    def store(self, row, depth=2):
        if self.random.random() < 0.5:
            return f"{self.cell(self.integers, row)} = {self.integer(depth)};"
        return f"{self.cell(self.reals, row)} = {self.real(depth)};"

    def long_run(self):
        """With temporaries, an index that changes, and cells that it reads back."""
        yield "int at = j; float t0 = F[0][j];"
        for k in range(1, 30):
            a, b = (f"t{self.random.randrange(max(0, k - 4), k)}" for _ in "ab")
            yield f"float t{k} = {a} {self.pick(*'+-*')} {self.pick(b, 'F[0][at]', 'U[0][at]')};"
            yield self.pick(
                f"at = j + {k % 3};",
                f"if ({a} > 1) t{k} = {b};",
                f"w[{k % 3}] = {a}; t{k} += w[{k % 3}];",
                f"F[1][j] = {a}; t{k} -= F[1][j];",
            )
        yield "F[2][j] = t29;"

    def body(self, shape):
        x, k, test = self.real(1), self.integer(1), self.test(1)
        out, first = self.cell(self.reals, 2), self.store(1)
        match shape:
            case "clamp":
                root = f"{first} F[2][j] = sqrtf((float){x});"
                return f"{root} if (F[2][j] < 1) F[2][j] = 1; else if (F[2][j] > 2) F[2][j] = 2;"
            case "arms":
                return (
                    f"if ({test}) {{ {first} {out} = {x}; }} else {{ {out} = 1; {self.store(1)} }}"
                )
            case "block":
                inner = f"for (int k = 0; k < s % 4; k++) u += {x}; if (u > 2) t = u; else u = 0;"
                arm = f"if ({test}) {{ float u = t; {inner} t -= u; }}"
                return f"{first} float t = 1; {arm} {out} = t;"
            case "skip":
                return f"{first} if ({test}) continue; {self.store(2)}"
            case "call":
                call = self.pick(f"log({x})", f"powf((float){x}, 2.5f)", f"exp({x})")
                return f"{first} {out} = {self.pick(call, f'{test} ? {call} : 0')};"
            case "scratch":
                fill = f"for (int k = 0; k < 3; k++) w[k] = F[0][j + k] * {x};"
                return f"{fill} if ({test}) w[1] = 0; {out} = w[0] - w[1] * w[2];"
            case "long":
                return " ".join(self.long_run())
            case "record":
                forms = f"if ({x} > m) m = {x};", f"m = m < {x} ? m : {x};"
                return f"{first} {self.pick(*forms)}"
            case "position":
                return f"float t = (float){x}; if (t < m) {{ m = t; count = j; }} {first}"
            case "count":
                return f"{first} if ({test}) count += {self.pick('1', k)};"
            case "sum":
                forms = f"m += {x} * 3;", f"if ({test}) m -= {x}; else m *= 2;"
                return f"{self.pick(*forms)} {first}"
            case "fork":
                # Neighbours often agree about these tests.
                test = self.pick("I[0][j] != 255", "I[0][j] == 255", "I[0][j] > j - 120")
                fill = f"for (int k = 0; k < 3; k++) v[k] = F[0][3 * j + k] / {x};"
                arm = f"float v[3]; {fill} {out} = v[0] + v[2]; {first} m += v[1];"
                again = f"if ({self.test(0)}) continue; {self.store(2)}"
                return self.pick(
                    f"if ({test}) {{ {arm} }}",
                    f"if ({test}) {{ {self.store(2)} }} else {{ {arm} }} F[2][j] += 1;",
                    f"if (!({test})) continue; {arm} {again}",
                )
            case "histogram":
                return f"{first} bins[{k} & 15] += {self.integer(0)};"
            case "compact":
                return f"{first} if (I[0][j] > 1 && {test}) {{ kept[count] = (float){x}; count += 1; }}"
        return f"{first} {self.store(2)}"


def random_kernel(random: Random, name, shape):
    """Its passes have `@` in the place of the nest's line."""
    vectors = random.randint(1, 2)
    if shape == "channels":
        width = random.choice(["2", "3", "4"])
        writer = _Writer(random, random.choice([f"j * {width} + c", f"c + {width} * j"]))
        body = f"for (int c = 0; c < {width}; c++) {{ {writer.store(1)} }}"
        passes = f"vectorize@(j,{vectors}),vectorize@(c)"
    else:
        body = _Writer(random).body(shape)
        passes = f"vectorize@(j,{vectors}{',in-order' * (shape in _IN_ORDER)})"
    passes += random.choice(["", ",scalarize@,widen@"])
    text = (
        f"__attribute__((noinline)) double {name}(int n, int s) {{ float m = s, w[3];"
        f" int count = 0; (void)w; for (int j = 0; j < n * 3 / 4; j++) {{ {body} }}"
        " return count ? m + (double)count : m; }"
    )
    return Kernel(shape, text, passes)


def random_program(seed, shapes):
    """The source, which needs `-DFLAGS=0` or 1, and its kernels. Each prints one hash."""
    random, arrays = Random(seed), INTEGERS | REALS
    lines = [f"#include <{h}.h>" for h in ("errno", "fenv", "math", "stdio", "stdlib", "string")]
    lines += [f"{kind} {name}[3][240];" for name, kind in arrays.items()]
    lines += ["int table[8] = {3, 1, 4, 1, 5, 9, 2, 6}, bins[16]; float kept[64];"]
    kernels = [random_kernel(random, f"f{at}", shape) for at, shape in enumerate(shapes)]
    listed = ", ".join(f"f{at}" for at in range(len(kernels)))
    cells = {name: f"{name}[at / 240][at % 240]" for name in arrays}
    fill = (f"{cells[a]} = NEXT({'values' if a in REALS else 'numbers'});" for a in arrays)
    main = _MAIN % (" ".join(fill), ", ".join(f"mix(&hash, {cell})" for cell in cells.values()))
    every = f"__typeof__(f0) *const volatile all[] = {{{listed}}};"
    return "\n".join([*lines, *(kernel.text for kernel in kernels), every, main]), kernels


def in_vectors(program, kernels):
    """The result of the kernels' passes, and the shapes of those that got vectors."""
    steps = []
    for at, kernel in enumerate(kernels):
        nest = program.nest(f"f{at}")
        # In IR, an update with many branches may have become several statements.
        with suppress(polyloop.Illegal):
            nest.optimize(kernel.passes.replace("@", "").partition(",scalarize")[0])
            steps.append(kernel.passes.replace("@", f"@{nest.line}"))
    result = program.optimize(",".join(steps))
    changed = (nest for nest in result.nests if nest.changed and "vectorize" in nest.recipe)
    return result, [kernels[int(nest.function[1:])].shape for nest in changed]
