"""Random C nests whose loop `j` is independent, with all that vectors can express and some more."""

from random import Random

TYPES = ("float", "double", "int", "unsigned", "long")
_MAIN = """
T data[3][8][160];
int main(void) {
  static const T values[] = {%s};
  unsigned seed = 1;
  for (unsigned f = 0; f < sizeof all / sizeof *all; f++) {
    unsigned long hash = 0;
    for (int n = 0; n < 76; n += 1 + n / 4) {
      for (int at = 0; at < 3 * 8 * 160; at++)
        (&data[0][0][0])[at] = values[(seed = seed * 1664525 + 1013904223) >> 8 & (n & 1 ? 7 : 3)];
      errno = 0;
      all[f](n, values[n %% 8], data[0], data[1], data[2]);
      hash = hash * 31 + errno;
      for (int at = 0; at < 3 * 8 * 160; at++) {
        T cell = (&data[0][0][0])[at];
        unsigned long bits = 0;
        if (cell == cell) memcpy(&bits, &cell, sizeof cell);
        hash = hash * 1099511628211 + bits + (bits >> 29);
      }
    }
    printf("%%lx\\n", hash);
  }
}
"""


def _body(random, kind):
    is_float = kind in ("float", "double")
    suffix = "f" * (kind == "float")

    def value(depth, *own):
        if not depth or random.random() < 0.15:
            cells = ["A[i][j]", "A[i][j]", "B[i][j + 1]", "B[i][2 * j]", "B[i][3]"]
            return random.choice([*cells, *own, *own, "s", "(T)3", "(T)j"])
        a, b = (value(depth - 1, *own) for _ in "ab")
        forms = [f"({a} + {b})", f"({a} - {b})", f"({a} + {b} * s)", f"({a} + s * s)", f"(-({a}))"]
        forms += [f"({test(depth - 1, *own)} ? {a} : {b})", f"({a} < {b} ? {a} : {b})"]
        forms += [f"(T)({a} > {b})"]
        if is_float:
            forms += [f"({a} / {b})", f"({a} * {b})", f"fabs{suffix}({a})", f"sqrt{suffix}({a})"]
        else:
            forms += [f"({a} / 3)", f"({a} % 5)", f"({a} >> 2)", f"({a} ^ {b})", f"(~{a} & {b})"]
            forms += {"int": [f"abs({a})"], "long": [f"labs({a})"]}.get(kind, [f"({a} << 3)"])
        return random.choice(forms)

    def test(depth, *own):
        first = f"{value(depth, *own)} {random.choice(['<', '>=', '==', '!='])} {value(0, *own)}"
        more = f" {random.choice(['&&', '||'])} A[i][j] > 1" if random.random() < 0.3 else ""
        return random.choice([first + more] * 3 + [f"!({first})", "s > 1"])

    return random.choice(
        [
            f"C[i][j] = {value(3)};",
            f"C[i][2 * j] += {value(2)};",
            f"T t = {value(2)}; C[i][j] = {value(2, 't')}; C[i + 4][j] -= t;",
            f"T t = 0; for (int k = 0; k < 5; k++) t += {value(2, 'A[k][j]')}; C[i][j] = t;",
            f"T t = {value(1)}; if (t < C[i][j]) C[i][j] = t;",
            f"if ({test(1)}) C[i][j] = {value(2)}; else C[i][j] = {value(1)};",
            f"C[i][j] = {test(1)} ? {value(1)} : C[i][j];",
        ]
    )


def random_program(seed, kernels, kind):
    """The functions are `f0`, `f1` and so on. Each prints a hash of its results and of `errno`."""
    random = Random(seed)
    headers = (f"#include <{name}.h>" for name in ("errno", "math", "stdio", "stdlib", "string"))
    arrays = ", ".join(f"T (*restrict {name})[160]" for name in "ABC")
    functions = [
        f"__attribute__((noinline)) void f{at}(int n, T s, {arrays}) {{\n"
        f"  for (int i = 0; i < 4; i++) for (int j = {at % 2}; j {('<', '<=')[at % 2]} n; j++) {{\n"
        f"    {_body(random, kind)} }} }}"
        for at in range(kernels)
    ]
    listed = ", ".join(f"f{at}" for at in range(kernels))
    values = "1, 2, 7, 3, 0, -1, -9, 40" if kind != "float" else "1, 2.1, 7, 0.3, 0, -1, -0.0, NAN"
    values = values.replace("7, 3", "0.7, 0.3") if kind == "double" else values
    every = f"__typeof__(f0) *const volatile all[] = {{{listed}}};"
    return "\n".join([*headers, f"typedef {kind} T;", *functions, every, _MAIN % values])
