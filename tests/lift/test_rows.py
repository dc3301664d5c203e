"""Arrays of row pointers: the model takes rows to be apart, and the guard tests that."""

import pytest
from running import STRICT, output_of
from snippets import directions, nest_of, program_of, same_output

SQUARE = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) "
MATRIX = "typedef struct { int n, m; double **rows; } matrix;\n"

ACCEPTED = {
    "plain": ("", "int n, int m, double **A, double **B", SQUARE + "A[j][i] += B[j][i + 1];"),
    "beside-flat": ("", "int n, int m, float **A, float *x", SQUARE + "x[i] += A[j][i];"),
    "in-struct": (MATRIX, "matrix *A", "for (int i = 0; i < A->n; i++) for (int j = 0; j < A->m; j++) A->rows[j][i] *= 2;"),
    "held": ("", "int n, int m, int **A", "for (int i = 0; i < n; i++) { int *row = A[i]; for (int j = 0; j < m; j++) row[j] += j; }"),
    "held-and-walked": ("", "int n, int m, int **A", "for (int i = 0; i < n; i++) { int *p = &A[i][1]; for (int j = 0; j < m; j++) *p++ += j; }"),
    "held-and-live": ("int *last;\n", "int n, int m, int **A", "for (int i = 0; i < n; i++) { last = A[i]; for (int j = 0; j < m; j++) last[j] += j; }"),
    "three-levels": ("", "int n, int m, short ***A", SQUARE + "for (int k = 0; k < 3; k++) A[j][i][k] += k;"),
    "field-of-each": ("struct row { int tag; float *x; };\n", "int n, int m, struct row *R", SQUARE + "R[j].x[i] += R[j].tag;"),
    "triangle": ("", "int n, double **L", "for (int i = 0; i < n; i++) for (int j = i; j < n; j += 2) L[j][i] += L[i][0];"),
    "fixed-table": ("float *A[150];\n", "int n, int m", SQUARE + "A[j][i] += 1;"),
}  # fmt: skip


@pytest.mark.parametrize("name", ACCEPTED)
def test_rows_behind_pointers_are_one_array(name):
    head, parameters, body = ACCEPTED[name]
    (nest,) = program_of(body, f"void f({parameters})", head).nests()
    assert nest.modelled, nest.reason
    assert all(dependence.exact for dependence in nest.dependences())
    assert (
        nest.unroll("j", 2).widen() if name == "triangle" else nest.interchange("i", "j")
    ).verify()


@pytest.mark.parametrize("no_alias", [False, True])
def test_the_assumption_is_listed_unless_it_is_promised(no_alias):
    nest = nest_of(
        SQUARE + "A[j][i] = A[j][i + 1];", "void f(int n, int m, float **A)", no_alias=no_alias
    )
    assert directions(nest) == {("anti", "A"): {"<="}}
    assert (
        nest.assumptions == []
        if no_alias
        else "the rows of A with each other" in nest.assumptions[0]
    )
    assert ("POLYLOOP_APART(" in nest.interchange("i", "j").to_c()) != no_alias


@pytest.mark.parametrize("compiler", ["cc", "clang-22"])
def test_the_new_code_runs_exactly_where_no_written_row_meets_another(compiler):
    """The driver lays out rows at random, and finds overlap by comparing every pair."""
    source = """#include <stdio.h>
#include <stdlib.h>
static int fell_back;
static void f(int n, int m, unsigned **A, unsigned **B, unsigned *x) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      A[j][i] = 3 * A[j][i] + B[j][i] + x[i];
}
static unsigned pool[900];
int main(void) {
  for (int trial = 0; trial < 4000; trial++) {
    int n = 1 + rand() % 12, m = 1 + rand() % 3, room = 9 + rand() % 800, meet = 0;
    unsigned *rows[25], hash = 0;
    for (int t = 0; t < 900; t++) pool[t] = t;
    for (int r = 0; r <= 2 * n; r++) rows[r] = pool + rand() % room;
    for (int r = 0; r < n; r++)
      for (int s = r + 1; s <= 2 * n; s++) meet |= labs(rows[r] - rows[s]) < m;
    fell_back = -1;
    f(n, m, rows, rows + n, rows[2 * n]);
    for (int t = 0; t < 900; t++) hash = 31 * hash + pool[t];
    printf("%u %d\\n", hash, fell_back < 0 ? meet : fell_back);
  }
}"""
    code = same_output(source, "interchange(i,j)").code
    spied = code.replace(b"if (safe) {\n      for", b"if (!(fell_back = !safe)) {\n      for")
    assert spied != code
    expected = output_of(source)
    assert 1000 < expected.count(" 1\n") < 3000
    assert output_of(spied, *STRICT, compiler=compiler) == expected


def test_the_guard_reads_no_row_pointer_that_the_source_skips():
    body = SQUARE + "if (used[j]) A[j][i] += 1;"
    nest = nest_of(body, "void f(int n, int m, int **A, const int *used)")
    assert not any(dependence.exact for dependence in nest.dependences())
    assert "POLYLOOP_APART" not in nest.unroll("j", 2).to_c()


def test_a_deep_nest_with_rows_chosen_by_data_yields_to_the_nest_inside():
    body = "for (int k = 0; k < n; k++) " + SQUARE + "A[order[k]][i + j] += 1;"
    outer, inner = program_of(body, "void f(int n, int m, int **A, long *order)").nests()
    assert "--no-alias" in outer.reason
    assert inner.modelled and all(dependence.exact for dependence in inner.dependences())


def test_a_held_row_pointer_is_not_read_again_after_its_table_changes():
    body = "for (int i = 1; i < n; i++) { int *row = A[i]; A[i] = A[0]; row[0] = i; }"
    assert not nest_of(body, "void f(int n, int **A)").modelled


def test_rows_are_costed_as_long_as_the_nest_needs():
    body = "for (int t = 0; t < 2; t++) " + SQUARE + "A[i][j] += 1;"
    nest = nest_of(body, "void f(int n, int m, double **A)")
    found = nest.misses(sizes={"n": 8, "m": 8000}, simulate=True)
    assert found.predicted["L1"] == pytest.approx(16000, rel=0.01)
    assert found.simulated["L1"] == pytest.approx(16000, rel=0.01)


@pytest.mark.parametrize(
    ("kind", "flags", "modelled"),
    [("double", [], True), ("double", ["-fno-strict-aliasing"], False), ("char", [], False)],
)
def test_a_store_that_no_test_can_bound_changes_only_memory_of_its_type(kind, flags, modelled):
    head = f"struct v {{ int n, *at; {kind} *x; }};\n"
    body = "for (int i = 0; i < v->n; i++) v->x[v->at[i]] += 1;"
    assert nest_of(body, "void f(struct v *v)", head, flags).modelled == modelled
