"""`errno` and the flags of floating-point exceptions come out as in the source."""

import ctypes
import ctypes.util
import errno
import math
import platform
from itertools import product
from random import Random

import pytest
from running import STRICT, output_of

import polyloop
from polyloop.tree.errors import REAL

VALUES = '0.0, 1.0, -1.0, 0.5, 3.0, -2.0, 800.0, 1e30, 1e-30, 1.0 / 0.0, __builtin_nan("")'


def program(bodies, kind):
    """Each round fills the arrays with two or three of the values, so that few errors occur."""
    functions = [
        f"__attribute__((noinline)) static void f{at}(T s) {{ (void)s; for (int j = 0; j < 24; j++) for (int i = 0; i < 3; i++) {{ {body} }} }}"
        for at, body in enumerate(bodies)
    ]
    return f"""#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
typedef {kind} T;
T A[3][24], B[3][24], C[3][24];
{chr(10).join(functions)}
int main(void) {{
  static void (*const all[])(T) = {{{", ".join(f"f{at}" for at in range(len(bodies)))}}};
  static const T values[] = {{{VALUES}}};
  unsigned seed = 1;
  for (int f = 0; f < {len(bodies)}; f++, puts(""))
    for (int round = 0; round < 121; round++) {{
      for (int at = 0; at < 72; at++) {{
        seed = seed * 1664525 + 1013904223;
        A[at / 24][at % 24] = values[seed >> 31 ? round % 11 : round / 11];
        B[at / 24][at % 24] = values[seed >> 30 & 1 ? round % 11 : 1];
      }}
      feclearexcept(FE_ALL_EXCEPT);
      errno = 7;
      all[f](values[round * 7 % 11]);
      printf("%d:%d ", errno, fetestexcept(FE_ALL_EXCEPT));
    }}
}}
"""


def states(bodies, kind, passes, *flags, compiler="cc"):
    source = program(bodies, kind)
    each = ",".join(
        step.replace("(", f"@{7 + at}(") for at in range(len(bodies)) for step in passes
    )
    result = polyloop.read("program.c", source=source).optimize(each)
    assert sum(nest.changed for nest in result.nests) == len(bodies)
    before, after = (
        output_of(code, "-fno-sanitize=all", *flags, compiler=compiler).splitlines()
        for code in (source, result.code)
    )
    assert [body for body, old, new in zip(bodies, before, after, strict=True) if old != new] == []
    return result.code.decode(), [set(line.split()) for line in before]


def choice(random, depth):
    def value(level):
        if not level or random.random() < 0.3:
            return random.choice(["A[i][j]", "A[i][j]", "s", "(T)3", "(T)0.1"])
        if level > 1 and random.random() < 0.3:
            return f"({test(0)} ? {value(level - 1)} : {value(level - 1)})"
        return f"({value(level - 1)} {random.choice('+-*/')} {value(level - 1)})"

    def test(level):
        return f"{value(level)} {random.choice(['<', '>=', '==', '!='])} {random.choice(['(T)2', '1'])}"

    first = (
        f"A[i][j] {random.choice(['<', '>', '==', '!='])} {random.choice(['0', '1', 'B[i][j]'])}"
    )
    more = f" {random.choice(['&&', '||'])} {test(1)}" if random.random() < 0.4 else ""
    return f"C[i][j] = {first}{more} ? {value(depth)} : {value(depth)};"


@pytest.mark.parametrize("kind", ["float", "double"])
def test_idle_lanes_raise_no_exception(kind):
    """Without optimization the compiler computes just what each version says."""
    random = Random(kind)
    bodies = [choice(random, 2) for _ in range(12)]
    code, seen = states(bodies, kind, ["interchange(i,j)", "vectorize(j,1)"], "-O0")
    assert code.count("= POLYLOOP_BLEND(") >= 10
    assert sum(len(own) > 2 for own in seen) >= 8


MATH = [
    "C[i][j] = log(A[i][j]);",
    "C[i][j] = sqrt(A[i][j]) + exp(A[i][j]);",
    "if (B[i][j] == 1) C[i][j] = asin(A[i][j]); else C[i][j] = cosh(A[i][j]); C[i][j] += 1;",
    "int big = log(j - 5.0 * s) > 2; if (j > 8) C[i][j] = big;",
]


@pytest.mark.parametrize(
    "passes",
    [["interchange(i,j)"], ["tile(j,i,2)", "unroll(i,2)"], ["interchange(i,j)", "vectorize(j)"]],
)
def test_errno_is_that_of_the_call_that_failed_last(passes):
    _, seen = states(MATH, "double", passes, "-O2", *STRICT)
    assert all({s.split(":")[0] for s in own} == {"7", "33", "34"} for own in seen)


@pytest.mark.parametrize(
    ("compiler", "kind"), [("gcc", "float"), ("clang-22", "float"), ("clang-22", "double")]
)
def test_a_vector_of_roots_sets_errno(compiler, kind):
    root = "sqrtf" if kind == "float" else "sqrt"
    passes = ["interchange(i,j)", "vectorize(j)"]
    body, flags = f"C[i][j] = {root}(A[i][j]);", ["-O2", "-ftrapping-math"]
    code, [seen] = states([body], kind, passes, *flags, compiler=compiler)
    assert f"POLYLOOP_{root.upper()}_OF(polyloop" in code
    assert {state.split(":")[0] for state in seen} == {"7", "33"}


@pytest.mark.parametrize(
    ("body", "flags", "is_noted"),
    [
        (MATH[0], [], True),
        (MATH[0], ["-fno-math-errno"], False),
        ("C[i][j] = exp(A[i][j]) * sqrt(s * s + 1);", [], False),
        ("C[i][j] = sin(A[i][j]) * cos(B[i][j]);", [], False),
    ],
)
def test_times_are_noted_only_where_two_errors_can_occur(body, flags, is_noted):
    nest = polyloop.read("f.c", flags, source=program([body], "double")).nest("f0")
    assert ("POLYLOOP_ERRNO" in nest.interchange("i", "j").to_c()) == is_noted


def test_errno_is_kept_in_a_file_that_does_not_include_its_header():
    source = program(MATH[:1], "double").replace("#include <errno.h>", "")
    source = source.replace("int main(", "#include <errno.h>\nint main(")
    result = polyloop.read("f.c", source=source).optimize("interchange(i,j)", function="f0")
    assert result.changed
    assert output_of(result.code, "-fno-sanitize=all") == output_of(source, "-fno-sanitize=all")


def test_the_guard_computes_nothing_that_the_source_skips():
    bodies = [
        "if (j > 30 && 1 / s > 0.1) C[i][j] = 1; else C[i][j] = 2;",
        "if (s > 0) C[i][j] = 1;",
    ]
    states(bodies, "double", ["interchange(i,j)"], "-O0", *STRICT)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the table is glibc's")
def test_the_table_of_errors_covers_the_c_library():
    library = ctypes.CDLL(ctypes.util.find_library("m"), use_errno=True)
    edges = [0, 5e-324, 1e-200, 0.5, 1, 2, 800, 1e308, math.inf, math.nan]
    edges, found = [*edges, *(-edge for edge in edges)], set()
    for name, errors in REAL.items():
        for first, second in product(edges, repeat=2):
            ctypes.set_errno(0)
            getattr(library, name)(*map(ctypes.c_double, (first, second, 1)), 5000)
            if code := ctypes.get_errno():
                assert errno.errorcode[code] in errors, (name, first, second)
                found.add(name)
    assert len(found) >= 25
