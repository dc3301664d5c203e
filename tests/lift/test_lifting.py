"""Each kind of C is modelled, can be interchanged, and then computes the same."""

import pytest
from snippets import directions, nest_of, program_of

import polyloop

SQUARE = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) "
GRID = "struct grid { int n, m; double *cells; float fixed[8][9]; };\n"
POINT = "typedef struct { float x, y; } point;\n"

ACCEPTED = {
    "variable-length": ("", "int n, int m, double A[m][n]", SQUARE + "A[j][i] += i;"),
    "pointer-to-row": ("typedef float row[16];\n", "int n, int m, row *A, row *B", SQUARE + "A[j][i] = B[j][i];"),
    "flat": ("", "int n, int m, float *A", SQUARE + "A[j * n + i] += j;"),
    "flat-size_t": ("#include <stddef.h>\n", "size_t n, size_t m, float *A", "for (size_t i = 0; i < n; i++) for (size_t j = 0; j < m; j++) A[j * n + i] += j;"),
    "flat-leading-dimension": ("", "int n, int m, int ld, float *A", SQUARE + "*(A + j * ld + i) += j;"),
    "flat-three": ("", "int n, int m, float *A", SQUARE + "for (int k = 0; k < 3; k++) A[(k * m + j) * n + i] += k;"),
    "index-variable": ("", "int n, int m, float *A", SQUARE + "{ int at = j * n + i; A[at] = A[at] * 2 + i; }"),
    "row-pointer": ("", "int n, int m, const float *A, float *B", "for (int i = 0; i < n; i++) { const float *row = A + i * m; for (int j = 0; j < m; j++) B[j * n + i] = row[j]; }"),
    "walking-pointer": ("", "int n, int m, float *A", "for (int i = 0; i < n; i++) { float *p = A + i; for (int j = 0; j < m; j++, p += n) *p += j; }"),
    "running-index": ("", "int n, int m, float *A", "int k = 0;\n" + SQUARE + "A[k++] = i - j;"),
    "struct-fields": (GRID, "struct grid *g", "for (int i = 0; i < g->n; i++) for (int j = 0; j < g->m; j++) g->cells[j * g->n + i] += 1;"),
    "array-in-struct": (GRID, "struct grid *g", "for (int i = 0; i < 9; i++) for (int j = 0; j < 8; j++) g->fixed[j][i] += i;"),
    "array-of-structs": (POINT, "int n, int m, point P[m][n]", SQUARE + "P[j][i].x = P[j][i].y + i;"),
    "global-counters": ("int i, j, size = 7; float A[9][9];\n", "void", "for (i = 0; i < size; i++) for (j = 0; j < size; j++) A[j][i] += i;"),
    "math": ("#include <math.h>\n", "int n, int m, double A[m][n]", SQUARE + "A[j][i] = sqrt(fabs(A[j][i])) + fmax(i, 2);"),
    "inline-bound": ("static inline int least(int a, int b) { return a < b ? a : b; }\n", "int n, int m, double A[m][n]", "for (int i = 0; i < n; i++) for (int j = 0; j < least(m, i + 2); j++) A[j][i] += 1;"),
    "loop-macro": ("#define FOR(v, n) for (int v = 0; v < (n); v++)\n#define AT(r, c) A[(r) * n + (c)]\n", "int n, int m, float *A", "FOR(i, n) FOR(j, m) AT(j, i) += AT(j, i) * i;"),
    "swap-macro": ("#define SWAP(a, b) do { float t = a; a = b; b = t; } while (0)\n", "int n, int m, float A[m][n], float B[m][n]", SQUARE + "SWAP(A[j][i], B[j][i]);"),
    "statement-expression": ("#define MAX(a, b) ({ __typeof__(a) x = (a), y = (b); x > y ? x : y; })\n", "int n, int m, int A[m][n]", SQUARE + "A[j][i] = MAX(A[j][i], i);"),
    "continue": ("", "int n, int m, int A[m][n]", SQUARE + "{ if (A[j][i] % 3) continue; A[j][i] += i; }"),
    "chained": ("", "int n, int m, int A[m][n], int B[m][n]", SQUARE + "A[j][i] = B[j][i] = i;"),
    "enum": ("enum { ROWS = 5, COLUMNS }; int A[ROWS][COLUMNS];\n", "void", "for (int i = 0; i != COLUMNS; ++i) for (int j = ROWS; j--;) A[j][i] += i;"),
    "expanded-sum": ("", "int n, int m, float A[m][n], float *x", "for (int i = 0; i < n; i++) { float s = 0; for (int j = 0; j < m; j++) s += A[j][i]; x[i] = s; }"),
    "expanded-and-live": ("float last;\n", "int n, int m, float A[m][n]", "for (int i = 0; i < n; i++) for (int j = 0; j < m - i; j++) { last = A[j][i]; A[j][i] = last * last; }"),
    "effect-in-test": ("", "int n, int m, int A[m][n]", "for (int i = n; i > 0 && i--;) for (int j = m; j > 0 && j--;) A[j][i] += i;"),
    "effect-under-and": ("", "int n, int m, int A[m][n], int B[m][n]", SQUARE + "{ A[j][i] % 3 && (B[j][i] = i); A[j][i] += j > 2 || B[j][i]++; }"),
    "effect-under-select": ("", "int n, int m, int A[m][n], int B[m][n]", SQUARE + "A[j][i] = A[j][i] & 1 ? B[j][i]++ : (B[j][i] -= j) + 1;"),
    "struct-copy": (POINT, "int n, int m, point P[m][n], point Q[n][m]", SQUARE + "P[j][i] = Q[i][j];"),
    "pure-function": ("static double step(double x) { if (x < 0) return 0; double y = x; for (int k = 0; k < 3; k++) y *= x; return y; }\nstatic double both(double x) { x += 1; return step(x) + step(-x); }\n", "int n, int m, double A[m][n]", SQUARE + "A[j][i] = both(A[j][i]);"),
    "sizeof-a-local": ("", "int n, int m, int A[m][n]", SQUARE + "{ long t = i; A[j][i] += sizeof t + sizeof(j); if (A[j][i] & 1) A[j][i] = (__typeof__(t))j; }"),
    "line-number-by-name": ("#define HERE (__LINE__ + 1)\n", "int n, int m, int A[m][n]", SQUARE + "A[j][i] += HERE;"),
    "line-number": ("", "int n, int m, int A[m][n]", SQUARE + "A[j][i] += __LINE__;"),
    "shadowing": ("", "int n, int m, int A[m][n], int t", "for (int i = 0; i < n; i++) { A[0][i] += m ? t : 0; for (int j = 1; j < m; j++) { int t = A[j][i] * 2, n = t + 1; A[j][i] = n; } }"),
}  # fmt: skip


@pytest.mark.parametrize("name", ACCEPTED)
def test_accepted_c(name):
    head, parameters, body = ACCEPTED[name]
    nest = nest_of(body, f"void f({parameters})", head)
    assert nest.modelled, nest.reason
    swapped = nest.interchange("i", "j")
    assert swapped.order[:2] == ["j", "i"]
    assert swapped.verify()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("g(i);", "calls `g`"),
        ("port = i;", "volatile"),
        ("u.bits = i;", "union"),
        ("again: if (V[i]--) goto again;", "jumps backward"),
        ("rows[i] = rows[i + 1]; rows[i][0] = 1;", "changes the row pointers"),
        ('__asm__("");', "assembly"),
        ("V[i] = __builtin_va_arg(list, int);", "`va_arg`"),
        ("(void)0, __extension__({ if (i) ; else g(i); });", "calls `g`"),
        ("own = i;", "thread-local"),
        ("int x __attribute__((cleanup(end))) = i;", "attribute"),
    ],
)
def test_an_unmodelled_loop_has_a_reason_and_the_nest_inside_is_still_handled(body, reason):
    head = "void g(int); volatile int port; union { int bits; float x; } u; int **rows, V[9], A[9][9];\n"
    head += "__builtin_va_list list; __thread int own; void end(int *);\n"
    outer, inner = program_of(
        f"for (int i = 0; i < n; i++) {{ {body} for (int j = 0; j < 9; j++) A[i][j] = A[i + 1][j]; }}",
        head=head,
    ).nests()
    assert reason in outer.reason
    assert inner.modelled
    assert "i" in inner.parameters
    with pytest.raises(polyloop.Unknown, match=r"kernel\.c:4:1"):
        outer.dependences()


@pytest.mark.parametrize(
    ("fields", "copy"),
    [
        ("int at, x;", "S[S[0].at] = S[i];"),
        ("float x; volatile float y;", "S[i] = S[0];"),
        ("float x;\n#ifdef WIDE\nfloat y;\n#endif\n", "S[i] = S[0];"),
        ("float x; int bit : 1;", "S[i] = S[0];"),
    ],
)
def test_a_struct_is_not_copied_by_fields_where_that_could_differ(fields, copy):
    nest = nest_of(f"for (int i = 0; i < n; i++) {copy}", head=f"struct s {{ {fields} }} S[9];\n")
    assert "assigns a whole" in nest.reason


def test_a_scop_is_one_nest_and_the_rest_of_its_function_is_left_alone():
    loop = "for (int i = 0; i < n; i++) V[i] += 1;\n"
    outside, scop = program_of(f"{loop}#pragma scop\n{loop}{loop}#pragma endscop\n").nests()
    assert "outside" in outside.reason
    assert scop.loops == ["i", "i"]
    assert directions(scop)["flow", "V"] == {""}


def test_a_bound_that_the_nest_writes_is_no_parameter():
    nest = nest_of("for (int i = 0; i < size[0]; i++) size[i] = 2;", "void f(int *size)")
    assert nest.parameters == []
    assert not all(d.exact for d in nest.dependences())


def test_a_subscript_that_always_leaves_its_row_is_not_delinearized():
    nest = nest_of(
        SQUARE + "A[j * n + i] = A[j * n + i + 2 * n + 3];", "void f(int n, int m, int *A)"
    )
    with pytest.raises(polyloop.Illegal):
        nest.interchange("i", "j")


def test_a_counter_that_always_wraps_is_modelled_with_its_wrap():
    nest = nest_of(
        "for (unsigned char c = 250; c != 4; c++) V[c] = V[c] + 1;", "void f(void)", "int V[256];\n"
    )
    assert nest.assumptions == []
    assert nest.trip_counts()[0].trips == 10
    assert nest.unroll("c", 4).verify()


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        ("float A[restrict 9][9], float B[9][9]", []),
        ("float A[9][9], float B[9][9]", ["no overlap of B and A"]),
    ],
)
def test_no_test_is_emitted_for_what_is_proved(signature, expected):
    nest = nest_of(
        "for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) A[j][i] = B[j][i];",
        f"void f({signature})",
        "",
    )
    assert nest.assumptions == expected
    assert ("A_bytes" in nest.interchange("i", "j").to_c()) == bool(expected)


def test_a_pointer_that_is_based_on_a_restrict_pointer_may_overlap_it():
    nest = nest_of(
        "float *B = A + (int)A[0]; for (int i = 0; i < n; i++) A[i] = B[i];",
        "void f(int n, float *restrict A)",
        "",
    )
    assert nest.assumptions == ["no overlap of B and A"]
