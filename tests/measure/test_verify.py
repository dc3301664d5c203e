from pathlib import Path

import pytest

from polyloop.errors import InputError
from polyloop.languages.c.read.reader import read_c
from polyloop.measure.verify import verify


def check(first, old, new, **options):
    """Verify a source against itself with one piece of text replaced."""
    assert old in first
    versions = (first, first.replace(old, new))
    return verify(*(read_c(Path("k.c"), source=text.encode()) for text in versions), **options)


ROWS = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)"
COLUMNS = "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++)"

# Each is a function with %s for its loops and statement, a cell in it, and the cell (3, 2).
SHAPES = {
    "variable-length": ("void f(int n, int m, double A[n][m]) { %s }", "A[i][j]", "A[3][2]"),
    "flat": ("static void f(long n, long m, float *p) { %s }", "p[i * 4000 + j]", "p[12002]"),
    "before the pointer": ("void f(int n, int m, int *p) { %s }", "p[-i * m - j]", "p[-20]"),
    "rows": ("inline void f(int n, int m, double **A) { %s }", "A[i][j]", "A[3][2]"),
    "fixed": ("static short A[20][12]; void f(int n, int m) { %s }", "A[i][j]", "A[3][2]"),
    "extern": ("extern long double A[9][9]; int n, m; void f(void) { %s }", "A[i][j]", "A[3][2]"),
    "struct": (
        "typedef struct { int n, m; double *v; } M; void f(M *a) { int n = a->n, m = a->m; %s }",
        "a->v[i * m + j]",
        "a[0].v[20]",
    ),
    "bit-field": (
        "struct B { unsigned a : 3, b : 20; }; void f(int n, int m, struct B p[n][m]) { %s }",
        "p[i][j].b",
        "p[3][2].a (byte 0)",
    ),
    "array of structs": (
        "struct P { char c; double x; }; void f(int n, int m, struct P p[n][m]) { %s }",
        "p[i][j].x",
        "p[3][2].x",
    ),
}


@pytest.mark.parametrize(("function", "cell", "name"), SHAPES.values(), ids=SHAPES)
def test_names_the_one_cell_that_differs(function, cell, name):
    verdict = check(function % f"{ROWS} {cell} += 1;", "+= 1", "+= 1 + (i == 3 && j == 2)")
    assert verdict.outcome == "different"
    assert f": {name} is " in verdict.message


@pytest.mark.parametrize("shape", ["variable-length", "fixed", "struct"])
def test_a_legal_interchange_is_the_same(shape):
    function, cell, _ = SHAPES[shape]
    verdict = check(function % f"{ROWS} {cell} += i;", ROWS, COLUMNS)
    assert verdict, verdict
    assert verdict.compared >= 10


VECTOR = "void f(int n, double x[n]) { for (int i = 0; i < n; i++) x[i] += 1; }"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("for (int i = 0; i < n; i++) x[i] += 1;", "int i = 0; do x[i] += 1; while (++i < n);",
         "with n=0: the second goes outside x, at x[0]"),
        ("i < n", "i < n && n != 1", "with n=1: x[0]"),
        ("i < n", "i < n && i < 128", "x[128]"),
        ("x[i] += 1", "x[i] += 1 + 0 * x[i + 1]", "outside x"),
        ("i < n", "i < n + 2147483647 - 2147483647 + 0 * (n << 30)", "undefined"),
        ("{ for", "{ volatile char t[n]; (void)t[0 * sizeof t]; for", "undefined"),
    ],
)  # fmt: skip
def test_faults_at_the_edges(old, new, message):
    verdict = check(VECTOR, old, new)
    assert verdict.outcome == "different"
    assert message in verdict.message


def test_an_endless_second_version():
    verdict = check(VECTOR, "i++", "i += 0", timeout=0.5)
    assert verdict.outcome == "different"
    assert "does not finish" in verdict.message


def test_an_original_that_hangs_on_some_inputs_is_still_tried_on_the_rest():
    source = """void f(int n, int s, int t, unsigned *a, unsigned *b) {
        for (int i = 0; i <= n; i += s * t) { a[i] += 1; a[i] += b[i]; } }"""
    verdict = check(source, "a[i] += 1; a[i] += b[i];", "a[i] += b[i] + 1;", timeout=0.5)
    assert "pointing 0 bytes into" in verdict.message


def test_two_pointers_that_delimit_a_range():
    source = "void f(long double *e, long double *p) { for (; p < e; p++) *p += 1; }"
    assert "e pointing" in check(source, "+= 1", "+= 2").message


def test_fixed_loops_get_time_to_finish():
    source = "int usleep(unsigned); _Thread_local int x[2]; void f(void) { usleep(3e5); *x += 1; }"
    verdict = check(source, "*x += 1", "++*x", timeout=0.2)
    assert (verdict.outcome, verdict.compared) == ("same", 1)
    assert "few inputs" in verdict.notes[0]


def test_a_local_may_become_a_global():
    local = "void f(int *p) { int t[2]; t[0] = *p; *p = t[0] + 1; }"
    assert check(local, "void f(int *p) { int t[2];", "int t[2]; void f(int *p) {")


def test_a_given_size_is_tried():
    assert "n=777" in check(VECTOR, "+= 1", "+= 1 + (n == 777)", sizes={"n": 777}).message


COPY = f"void f(int n, int m, double (*a)[m], double (*b)[m]) {{ {ROWS} a[i][j] = b[i][j] + 1; }}"


def test_overlap_is_tried_unless_excluded():
    assert "pointing" in check(COPY, ROWS, COLUMNS).message
    assert check(COPY, ROWS, COLUMNS, no_alias=True)
    assert check(COPY.replace("*a", "*restrict a"), ROWS, COLUMNS)


@pytest.mark.parametrize(("apart", "overlapping"), [(1, 2), (2, 1)])
def test_both_branches_of_a_guard_run(apart, overlapping):
    source = "void f(int n, int *a, int *b) { for (int i = 0; i < n; i++) a[i] = b[i] + 1; }"
    guard = f"(a + n <= b || b + n <= a ? {apart} : {overlapping})"
    assert check(source, "+ 1;", f"+ {guard};").outcome == "different"


def test_a_pointer_into_a_global():
    source = f"int G[200][200]; void f(int n, int m, int *p) {{ {ROWS} G[i][j] += p[j] & 3; }}"
    hoisted = "for (int j = 0; j < m; j++) for (int i = 0, t = p[j]; i < n; i++) G[i][j] += t & 3"
    assert "into G" in check(source, f"{ROWS} G[i][j] += p[j] & 3", hoisted).message


def test_reordered_sums_need_permission():
    source = f"float f(int n, int m, float A[n][m]) {{ float s=0; {ROWS} s += A[i][j]; return s; }}"
    assert "the result is" in check(source, ROWS, COLUMNS).message
    assert check(source, ROWS, COLUMNS, reassociate=True)
    assert not check(source, "int j = 0", "int j = 1", reassociate=True)


def test_the_sign_of_zero_counts():
    assert "-0.0" in check("void f(double *x) { *x = 0.0; }", "0.0", "-0.0").message


def test_globals_of_callees_and_initial_values():
    source = "int k = 3, out; static void g(void) { out = k; } void f(void) { g(); }"
    assert "out is" in check(source, "out = k", "out = -k", function="f").message
    assert "as initialized: out is 3" in check(source, "k = 3", "k = 4", function="f").message


def test_returned_pointers_compare_by_position():
    source = "int *f(int n, int *p) { return p + n / 2; }"
    assert check(source, "p + n / 2", "&p[n / 2]")
    assert "p + 8 bytes" in check(source, "n / 2", "n / 3").message


def test_main_supplies_an_input_too():
    source = """#include <stdio.h>
        int f(int n) { return n + 1; }
        int main(int argc, char **argv) { printf("%d\\n", f(123456 + argc)); }"""
    assert check(source, "n + 1", "1 + n")
    assert "'123458\\n' in the first" in check(source, "n + 1", "n + !!(n * 77u ^ 9506189)").message


def test_a_main_that_cannot_link_is_only_noted():
    verdict = check(VECTOR + "void g(void); int main(void) { g(); f(0, 0); }", "i++", "++i")
    assert verdict
    assert "does not define: g" in verdict.notes[0]


def test_inputs_on_which_the_original_is_undefined_are_discarded():
    verdict = check("int f(int n) { return 100 / n; }", "100 / n", "n ? 100 / n : 7")
    assert verdict
    assert verdict.discarded == 1
    assert "n=0" in verdict.notes[0] and "division by zero" in verdict.notes[0]


@pytest.mark.parametrize(
    "source",
    [
        "int A[4]; void f(void) { for (int i = 0; i < 5; i++) A[i] = 1; }",
        "void f(unsigned n, int *p) { if (n * n * n % 1000003 == 654321) *p = 1; }",
        "void f(int (*g)(int), int *p) { *p = 1; *p += g(0); }",
        "void *malloc(unsigned long); int *f(void) { int *p = malloc(4); *p = 1; return p; }",
    ],
)
def test_never_the_same_without_evidence(source):
    verdict = check(source, "= 1;", "= 2;")
    assert verdict.outcome == "inconclusive"
    assert not verdict


def test_openmp_really_runs_threads():
    source = "#include <omp.h>\n" + VECTOR.replace("for", "\n#pragma omp parallel for\nfor")
    assert check(source, "+= 1", "+= 1 + omp_get_thread_num()").outcome == "different"


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        ("float x", {}, "other parameter or result types"),
        ("double x", {"function": "g"}, "defines no function g; it defines: f"),
        ("double x", {"sizes": {"m": 1}}, "no size named m"),
        ("double x", {"compiler": "no-such-cc"}, "cannot find the compiler no-such-cc"),
    ],
)
def test_bad_input(new, options, message):
    with pytest.raises(InputError, match=message):
        check(VECTOR, "double x", new, **options)


PRODUCT = """void f(int n, float *y, const float *x) {
#pragma omp parallel for
  for (int r = 0; r < n; r++) for (int c = 0; c < n; c++) y[r] += x[c];
}"""


def test_threads_that_race_only_on_overlapping_arguments_make_no_difference():
    assert check(PRODUCT, "+=", "+=", explore=False).outcome == "same"
    hoisted = "{ float s = y[r]; for (int c = 0; c < n; c++) s += x[c]; y[r] = s; }"
    verdict = check(PRODUCT, "for (int c = 0; c < n; c++) y[r] += x[c];", hoisted, explore=False)
    assert verdict.outcome == "different" and "pointing" in verdict.message


def test_neither_chance_nor_the_build_sets_a_text_apart_from_itself():
    source = """int getpid(void), puts(const char *);
    void f(int n, int *p) { for (int i = 0; i < n; i++) p[i] = getpid() & 1; }
    void g(void) { puts(__BASE_FILE__ __TIME__); }"""
    verdict = check(source, "&", "&", explore=False)
    assert verdict.outcome == "same" and "varies from run to run" in str(verdict)
