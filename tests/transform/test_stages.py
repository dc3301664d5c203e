"""Stages that sample each other's results, or that have other statements between them."""

import re

import pytest
from running import STRICT, output_of

import polyloop

HEAD = """#include <stdio.h>
#include <stdlib.h>
#ifndef GAIN
#define GAIN(x) ((x) * 3)
#endif
unsigned A[99][99], B[99][99], seen;
"""
MAIN = """int main(void) {
  for (int i = 0; i < 99 * 99; i++) A[i / 99][i % 99] = i * i % 1001;
  for (int n = -1; n < 20; n += 4) printf("%d ", f(n, n + 3));
  for (int i = 0; i < 99 * 99; i++) seen = seen * 31 + B[i / 99][i % 99];
  printf("%u\\n", seen);
}"""
FIRST = "for (int i = 0; i < %s; i++) for (int j = 0; j < w; j++) t[i * 99 + j] = GAIN(A[i][j]);"
NEXT = "for (int y = 0; y < %s; y++) for (int x = 0; x < %s; x++) %s;"


def source_of(*parts):
    body = "\n".join(["unsigned *t = calloc(99 * 99, sizeof *t);", *parts])
    return f"{HEAD}int f(int h, int w) {{\n{body}\nfree(t); return 0; }}\n{MAIN}"


def rings(code):
    """The temporaries whose new storage is small enough for the stack."""
    return re.findall(r"unsigned int ([tu])_1\[\d+\]", code.decode())


def assert_same(source, code, *flags):
    assert output_of(code, *STRICT, *flags) == output_of(source, *STRICT, *flags)


@pytest.mark.parametrize(
    ("rows", "later", "value"),
    [
        ("2 * h + 1", "h", "t[2 * y * 99 + x] + t[(2 * y + 2) * 99 + x]"),
        ("h", "3 * h", "t[y / 3 * 99 + x] + y"),
        ("3 * h", "2 * h", "t[3 * y / 2 * 99 + x]"),
    ],
)
def test_a_sampled_temporary_becomes_a_ring(rows, later, value):
    source = source_of(FIRST % rows, NEXT % (later, "w", f"B[y][x] = {value}"))
    result = polyloop.read("p.c", source=source).optimize(
        "fuse-tiles(i,y,1),shrink(t)", function="f"
    )
    assert rings(result.code) == ["t"]
    assert_same(source, result.code)


def test_stages_are_fused_across_declarations_and_allocations():
    source = source_of(
        FIRST % "2 * h",
        "int half = w / 2; unsigned *u = malloc(99 * 99 * sizeof *u);",
        'if (!u || h == 7) { puts("none"); free(u); free(t); return 1; }',
        NEXT % ("h", "half", "u[y * 99 + x] = t[2 * y * 99 + 2 * x] + 1"),
        "const unsigned more = seen + 2;",
        "for (int r = 1; r < h; r++) for (int c = 0; c < half; c++)",
        "  B[r][c] = u[r * 99 + c] - u[(r - 1) * 99 + c] + more;",
        "\nseen += half; free(u);",
    )
    program = polyloop.read("p.c", source=source)
    result = program.optimize("fuse-tiles(i,r,1),shrink(t),shrink(u)", function="f")
    assert rings(result.code) == ["t", "u"]
    assert_same(source, result.code)
    # In this build the first stage is not as it was read, and so cannot wait.
    assert_same(source, result.code, "-DGAIN(x)=(x + seen++)")
    numbered = polyloop.languages.c.lines.with_source_lines(program._tree, result.code).decode()
    before = [text.rstrip().rpartition("\n")[2] for text in numbered.split(FIRST % "2 * h")[:-1]]
    assert before == ["#line 9"] * 3


@pytest.mark.parametrize(
    ("first", "between"),
    [
        ("", "w = w - 1;"),
        ("", "int A = 1; (void)A;"),
        ("", "unsigned k = t[0]; (void)k;"),
        ("", "unsigned *alias = t; (void)alias;"),
        ("", "A[0][0] = 1;"),
        ("", 'puts("next");'),
        ("", "if (h > 3) goto out;"),
        ("last = j,", "int k = last; (void)k;"),
        ("s.x = j,", "struct s k = s; (void)k;"),
        ("B[i][j] = 1,", "unsigned k = B[0][0]; (void)k;"),
        ("B[i][j] = 1,", "if (h > 3) return 1;"),
        ("seen++,", "unsigned k = seen; (void)k;"),
    ],
)
def test_a_loop_does_not_wait_for_what_depends_on_it(first, between):
    def count(first, between):
        loop = (FIRST % "h").replace("t[i", f"{first} t[i")
        later = NEXT % ("h", "w", "B[y][x] = t[y * 99 + x]")
        source = source_of("int last; struct s { int x; } s;", loop, between, later, "out:;")
        return len(polyloop.read("p.c", source=source).joined().nests("f"))

    assert count(first, between) == 2
    assert count(first, "int k = h + 1; (void)k;") == 1
