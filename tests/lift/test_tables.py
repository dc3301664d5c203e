"""Subscripts from tables: the guard scans those, and reads only what the source would."""

import re
import shutil
import subprocess

import pytest
from running import STRICT, output_of
from snippets import directions, nest_of, same_output

import polyloop

SIGNATURE = "(int n, int m, {kind} *at, {kind} *other, unsigned *in, unsigned *out)"
COLUMNS = "for (int c = 0; c < m; c++) for (int t = 0; t < n; t++) "
ROWS = "for (int y = 0; y < m; y++) for (int x = 0; x < n; x++) "
SWAP, FOLLOW = "interchange(c,t)", "neighbours(x),widen"
# The type of the tables, the code, and the passes. Entries lie between 0 and n, except where noted.
CASES = {
    "row": ("int", COLUMNS + "out[at[t] * m + c] = 3 * out[at[t] * m + c] + in[t * m + c];", SWAP),
    "held": ("short", COLUMNS + "{ int r = at[t], k = r * m; out[k + c] = 3 * out[k + c] + in[other[t] * m + c] + in[t * m + c]; }", SWAP),
    "pointer": ("long", COLUMNS + "{ unsigned *row = out + at[t] * m; row[c] = 3 * row[c] + in[t]; }", SWAP),
    "column": ("unsigned", COLUMNS + "out[c * n + at[t]] = 3 * out[c * n + at[t]] + in[c * n + other[t]];", SWAP),
    "wide": ("size_t", COLUMNS + "out[at[t] * m + c] = 3 * out[at[t] * m + c] + in[t * m + c];", SWAP),
    "offset": ("int", COLUMNS + "out[t * m + c] = in[c * n + t + at[t]];", SWAP),
    "sometimes": ("int", COLUMNS + "if (at[t] > 1) out[at[t] * m + c] += in[t * m + c];", SWAP),
    "neighbours": ("int", ROWS + "out[y * n + x] = in[y * n + at[x]] + 3 * in[y * n + other[x]];", FOLLOW + ",vectorize(x#2)"),
    "named": ("size_t", ROWS + "{ size_t left = at[x]; out[y * n + x] = in[y * n + left] + left; }", FOLLOW),
    "in_place": ("int", ROWS + "out[y * n + other[x]] += 3 * out[y * n + at[x]] + in[x];", FOLLOW),
    "downward": ("unsigned char", "for (int y = 0; y < m; y++) for (int x = n - 2; x > 0; x--) out[y * n + x] += 3 * out[y * n + at[x + 1]] + in[x];", FOLLOW),
}  # fmt: skip
# Tables are clamped, periodic, clamped at a distance of 2, random, constant, or leave their rows.
# `out` lies apart from `in`, or across one end of it.
DRIVER = """
static int entry(int style, int x, int n, int by) {
  int to = x + by * (1 + (style == 2));
  return style == 1 ? (to + n) %% n : style == 3 ? rand() %% n : style == 4 ? n / 2 : style == 5 ? x + 1
      : to < 0 ? 0 : to >= n ? n - 1 : to;
}
#define TRY(f, T) for (int k = 0; k < 6 * 6 * 3 * 3; k++) { \\
    int style = k %% 6, n = sizes[k / 6 %% 6], m = sizes[k / 36 %% 3 * 2], cells = (n + 2) * (m + 2); \\
    T *at = malloc(n * !!m * sizeof(T)), *other = malloc(n * !!m * sizeof(T)); \\
    unsigned *pool = malloc(3 * cells * sizeof *pool), sum = 0; \\
    for (int x = 0; x < n * !!m; x++) at[x] = entry(style, x, n, -1), other[x] = entry(style, x, n, 1); \\
    for (int x = 0; x < 3 * cells; x++) pool[x] = rand(); \\
    fell_back = 0, f(n, m, at, other, pool + cells, pool + (k < 108 ? 0 : k < 216 ? cells - n * m / 2 : cells + 1)); \\
    for (int x = 0; x < 3 * cells; x++) sum = sum * 31 + pool[x]; \\
    printf(#f " %%d %%d %%d %%d %%u%%s\\n", style, n, m, k / 108, sum, fell_back ? " source" : ""); \\
    free(at), free(other), free(pool); }
int main(void) {
  static const int sizes[] = {0, 1, 2, 3, 6, 41};
  %s
}
"""


@pytest.fixture(scope="module")
def outputs():
    head, sources, results = "#include <stdio.h>\n#include <stdlib.h>\nint fell_back;\n", "", ""
    for name, (kind, body, passes) in CASES.items():
        code = f"void {name}{SIGNATURE.format(kind=kind)} {{ (void)other;\n{body}\n}}\n"
        result = polyloop.read("tables.c", source="typedef __SIZE_TYPE__ size_t;\n" + code).optimize(passes)  # fmt: skip
        new, count = re.subn(r"if \(!safe\) \{", r"\g<0> fell_back = 1;", result.to_c())
        assert count == 1
        sources, results = sources + code, results + new
    main = DRIVER % " ".join(f"TRY({name}, {kind})" for name, (kind, *_) in CASES.items())
    return [output_of(head + code + main, *STRICT).splitlines() for code in (sources, results)]


def test_the_new_code_computes_the_same_with_any_tables_and_overlaps(outputs):
    assert [line.removesuffix(" source") for line in outputs[1]] == outputs[0]


@pytest.mark.parametrize("name", CASES)
def test_it_runs_where_the_arrays_are_apart_and_the_entries_stay_in_their_rows(name, outputs):
    lines = (line.split() for line in outputs[1])
    ran = {(w[1], w[4]): w[-1] != "source" for w in lines if w[0] == name and w[2:4] == ["41", "6"]}
    assert all(ran[style, "0"] for style in "01234")
    assert not ran["0", "2"]
    assert ran["5", "0"] == (name in ("row", "held", "pointer", "wide", "offset", "sometimes"))


def nest(body, head=""):
    return nest_of(body, "void f" + SIGNATURE.format(kind="int"), head)


@pytest.mark.parametrize(
    "body",
    [
        "if (in[t]) out[at[t] * m + c] += 1;",
        "{ out[at[t] * m + c] += in[t]; at[t] = other[t]; }",
        "out[other[at[t]] * m + c] += in[t];",
        "{ if (in[t] == 7) break; out[at[t] * m + c] += 1; }",
        "{ int r = at[t]; if (in[t]) r = 0; out[r * m + c] += 1; }",
    ],
    ids=["read sometimes", "written", "nested", "after an exit", "replaced"],
)
def test_no_table_is_scanned_whose_cells_or_values_are_in_doubt(body):
    with pytest.raises(polyloop.Illegal):
        nest(COLUMNS + body).interchange("c", "t")


def test_no_table_is_scanned_if_a_store_could_shorten_the_loop():
    body = "for (int c = 0; c < m; c++) for (int t = 0; t < *other; t++) out[at[t] * m + c] += 1;"
    with pytest.raises(polyloop.Unknown, match="only a test on data ends loop t"):
        nest(body).interchange("c", "t")


def test_a_variable_that_a_later_iteration_of_an_inner_loop_sees_changed_is_not_its_entry():
    body = "for (int t = 0; t < n; t++) { int r = at[t]; for (int c = 0; c < m; c++) { out[r * m + c] = in[c]; r = other[c]; } }"  # fmt: skip
    assert not any("out" in line for line in nest(body).assumptions)


def test_an_access_whose_subscript_holds_a_neighbour_keeps_its_dependences():
    body = ROWS + "V[in[y * n + at[x]] % 9u] = x;"
    followed = nest_of(body, "void f(int n, int m, int *restrict at, unsigned *restrict in)").apply("neighbours(x)")  # fmt: skip
    with pytest.raises(polyloop.Illegal):
        followed.apply("reverse(x#2)")


@pytest.mark.parametrize("index", ["at[t] * 2654435761u >> 26", "(unsigned char)(at[t] + 1)"])
def test_arithmetic_that_is_meant_to_wrap_is_not_assumed_not_to(index):
    found = nest_of(COLUMNS + f"A[t][c] = V[{index}];", "void f(int n, int m, int *restrict at)")
    assert not any("from at" in line for line in found.assumptions)


@pytest.mark.skipif(not shutil.which("clang++-22"), reason="needs clang")
def test_in_ir_any_unsigned_byte_is_an_entry(tmp_path):
    pytest.importorskip("llvmlite")
    body = COLUMNS + "out[t * m + c] = in[at[t]];"
    (tmp_path / "f.cpp").write_text(f"void f{SIGNATURE.format(kind='unsigned char')} {{ {body} }}")
    swapped = polyloop.read(tmp_path / "f.cpp").nest().interchange("c", "t")
    assert not any("from at" in line for line in swapped.assumptions)


def test_rows_behind_pointers_are_tested_as_far_as_the_entries_reach():
    source = """#include <stdio.h>
static void f(int n, int m, int *at, float **in, float **out) {
  for (int c = 0; c < m; c++) for (int t = 0; t < n; t++) out[t][c] = in[t][at[c]] + 1;
}
int main(void) {
  for (int far = -9; far < 30; far++) {
    float pool[60] = {1, 2, 3}, *in[] = {pool + 20, pool + 24}, *out[] = {pool + 34, pool + 14};
    f(2, 3, (int[]){0, 1, far}, in, out);
    for (int at = 0; at < 60; at++) printf("%g ", pool[at]);
  }
}"""
    assert "at_most" in same_output(source, "interchange(c,t)").to_c()


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_gcc_does_not_take_the_loops_behind_many_tests_for_cold():
    tables = [f"t{at}" for at in range(9)]
    body = COLUMNS + f"out[t * m + c] = {' + '.join(f'in[{own}[t] * m + c]' for own in tables)};"
    signature = f"void f(int n, int m, {''.join(f'int *{own}, ' for own in tables)}int *in, int *out)"  # fmt: skip
    code = nest_of(body, signature).apply("interchange(c,t),scalarize,widen").to_c()
    command = ["gcc", "-O3", "-fopt-info-vec", "-S", "-o", "/dev/null", "-x", "c", "-"]
    notes = subprocess.run(command, input=code, capture_output=True, text=True, check=True).stderr
    line = code[: code.index("for (long c")].count("\n") + 1
    assert re.search(rf":{line}:\d+: optimized: loop vectorized", notes)


def test_the_assumption_is_listed_and_makes_the_other_loop_parallel():
    found = nest(COLUMNS + "out[c * n + at[t]] += in[t];")
    assert "the subscripts from at stay in their rows, and do not wrap" in found.assumptions
    assert set().union(*directions(found).values()) == {"=<"}


def test_plain_opt_follows_tables_of_neighbours_but_not_those_of_a_sparse_matrix():
    assert "neighbours(x" in nest(CASES["neighbours"][1]).optimize().recipe
    sparse = "for (int y = 0; y < m; y++) for (int x = 0; x < n; x++) out[y] += in[y * m + at[x]];"
    assert "neighbours" not in nest(sparse).optimize().recipe


def test_the_model_pays_for_the_scan():
    seen = []

    def model(order):
        seen.append(order.guard and order.guard.entries)
        return 1.0

    body = COLUMNS + "out[at[t] * m + c] += in[other[t] * m + c];"
    for version in (nest(body), nest(body).interchange("c", "t")):
        version.cost(model, sizes={"n": 70, "m": 9})
    assert seen == [None, 140]
