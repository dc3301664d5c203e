"""Calls whose effects can be known are part of the nest, and all others give a reason."""

import pytest
from running import output_of
from snippets import directions, nest_of, program_of, same_output

import polyloop

SQUARE = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) "
ROWS = "for (int i = 0; i < n; i++) "
MATRIX = "typedef struct { int n, m; double *cells; } matrix;\n"
STRING = "#include <string.h>\n"

KNOWN = {
    "accessors": (MATRIX + "static double get(const matrix *M, int r, int c) { return M->cells[r * M->n + c]; }\nstatic void set(matrix *M, int r, int c, double x) { M->cells[r * M->n + c] = x; }\n", "matrix *A, matrix *B, int n, int m", SQUARE + "set(A, j, i, get(B, j, i) * 2);"),
    "address": ("static inline double *at(double *A, int n, int r, int c) { return &A[r * n + c]; }\n", "double *A, int n, int m", SQUARE + "*at(A, n, j, i) += i;"),
    "swap": ("static void swap(float *a, float *b) { float t = *a; *a = *b; *b = t; }\n", "int n, int m, float A[m][n], float B[m][n]", SQUARE + "swap(&A[j][i], &B[j][i]);"),
    "early-return": ("static int clip(int *x, int top) { if (*x <= top) return 0; *x = top; return 1; }\n", "int n, int m, int A[m][n], int B[m][n]", SQUARE + "{ int hit = clip(&A[j][i], i); B[j][i] = hit; }"),
    "loop": ("static void axpy(int n, double a, const double *x, double *y) { for (int j = 0; j < n; j++) y[j] += a * x[j]; }\n", "int n, int m, double A[n][m], double *x, double *y", ROWS + "axpy(m, x[i], A[i], y);"),
    "walking": ("static double sum(const double *p, int n) { double s = 0; for (int j = 0; j < n; j++) s += *p++; return s; }\n", "int n, int m, double A[n][m], double *y", ROWS + "y[i] = 1 + sum(A[i], m);"),
    "global": ("float G[150][150];\nvoid bump(int r, int c) { G[r][c] += c; }\n", "int n, int m", SQUARE + "bump(j, i);"),
    "nested-calls": ("static int get(int *p) { return *p; }\nstatic void twice(int *p) { *p = get(p) + get(p); }\n", "int n, int m, int A[m][n]", SQUARE + "twice(A[j] + i);"),
    "defined-later": ("static void halve(float *);\n#define LATER static void halve(float *p) { *p /= 2; }\nLATER\n", "int n, int m, float A[m][n]", SQUARE + "halve(&A[j][i]);"),
    "struct-by-value": ("#include <assert.h>\ntypedef struct { int w, h; float *data; } image;\nstatic float get(image m, int x, int y) { assert(x < m.w); return m.data[y * m.w + x]; }\nstatic void add(image m, int x, int y, float v) { m.data[y * m.w + x] = get(m, x, y) + v; m.h = 0; }\n", "int n, int m, float *A", "image im = {m, n, A};" + ROWS + "for (int j = 0; j < im.w; j++) add(im, j, i, im.h);"),
    "memset": (STRING, "int n, int m, double C[n][m], double *x", ROWS + "{ memset(C[i], 0, m * sizeof(double)); for (int j = 0; j < m; j++) C[i][j] += x[j]; }"),
    "memcpy": (STRING, "int n, int m, int *A, int *B", ROWS + "{ memcpy(A + i * m, (char *)&B[i * m], sizeof *A * m); for (int j = 0; j < m; j++) A[i * m + j] += j; }"),
}  # fmt: skip


@pytest.mark.parametrize("name", KNOWN)
def test_loops_are_interchanged_across_a_known_call(name):
    head, parameters, body = KNOWN[name]
    (nest,) = program_of(body, f"void f({parameters})", head).nests("f")
    assert nest.modelled, nest.reason
    assert all(dependence.exact for dependence in nest.dependences()) or name == "early-return"
    assert nest.interchange("i", "j").verify()


@pytest.mark.parametrize(
    ("callee", "reason"),
    [
        ("int g(int);", "whose effects are not known"),
        ("int h(int); int g(int x) { x++; return h(x); }", "which calls `h`"),
        ("int g(int x) { static int calls; return x + calls++; }", "static"),
        ("int g(int x) { volatile int y = x; return y; }", "volatile"),
        ("int g(int x) { return x ? V[x] + g(x - 1) : 0; }", "calls itself"),
        ("int g(int x) {\n#ifdef COUNT\nV[0]++;\n#endif\nreturn x; }", "directive"),
        ("__attribute__((weak)) int g(int x) { x++; return x; }", "attribute"),
        ("int g(int x, ...) { return V[x]; }", "variable number"),
        ("int g(int x) { return V[0] = x; }", "statement of its own"),
        ("int g(int x) { return " + " + ".join(["(V[0] + V[1] + V[2] + V[3])"] * 120) + "; }", "too large"),
    ],
)  # fmt: skip
def test_any_other_call_leaves_the_loop_unmodelled(callee, reason):
    nest = nest_of(ROWS + "V[i] = g(i);", head=f"int V[9];\n{callee}\n")
    assert "calls `g`" in nest.reason and reason in nest.reason


@pytest.mark.parametrize(
    ("callee", "name"),
    [
        ("int n; int g(int x) { return x + n; }", "n"),
        ("#define K 2\nint g(int x) { return V[K]; }\n#undef K", "K"),
    ],
)
def test_a_callee_whose_names_mean_something_else_here_is_only_analysed(callee, name):
    nest = nest_of(ROWS + "V[i] = g(i);", head=f"int V[9];\n{callee}\n")
    assert nest.modelled
    with pytest.raises(polyloop.Unknown, match=f"the name `{name}`"):
        nest.unroll("i", 2)


@pytest.mark.parametrize(
    "call",
    [
        "memset(p, 1, n * sizeof *p)",
        "memset(p, 0, n)",
        "memcpy(p, q, n * sizeof *p)",
        "memcpy(p, (int *)q, n * sizeof *p)",
        "p = memset(p, 0, 8)",
    ],
)
def test_bytes_that_are_not_whole_numbers_are_not_modelled(call):
    assert (
        "calls `mem" in nest_of(f"{ROWS}{call};", "void f(int n, int *p, float *q)", STRING).reason
    )


@pytest.mark.parametrize("shift", ["i + 1", "0"])
def test_memmove_copies_in_the_right_direction(shift):
    body = f"{ROWS}memmove(p + {shift}, p + i, m * sizeof(int));"
    assert nest_of(body, "void f(int n, int m, int *p)", STRING).widen().verify()


def test_a_callee_that_reads_memory_depends_on_the_nests_writes():
    nest = nest_of(ROWS + "V[i + 1] = g(i);", head="int V[99]; int g(int x) { return V[x]; }\n")
    assert directions(nest) == {("flow", "V"): {"<"}}


def test_the_const_attribute_is_a_promise():
    head = "double g(double) __attribute__((const));\n"
    nest = nest_of(SQUARE + "A[j][i] = g(A[j][i]);", "void f(int n, int m, double A[m][n])", head)
    assert "g(A[j][i])" in nest.interchange("i", "j").to_c()


def test_the_callees_loop_is_no_nest_of_the_caller():
    head = "int V[9]; void h(void); void g(void) { for (int j = 0; j < 9; j++) V[j]++; }\n"
    (nest,) = program_of(ROWS + "{ g(); h(); }", head=head).nests("f")
    assert "calls `h`" in nest.reason


@pytest.mark.parametrize("flag", ["-DSTEP=3", "-DWIDE", "-DLOG(x)=total+=x"])
def test_an_inlined_call_is_right_in_another_build(flag):
    source = """#include <stdio.h>
#ifndef STEP
#define STEP 1
#endif
#ifndef LOG
#define LOG(x)
#endif
#ifdef WIDE
typedef double real;
#else
typedef float real;
#endif
double A[9][9], total;
static void step(double *p) { real third = *p / 3; LOG(*p); *p = third + STEP; }
void f(void) { for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) step(&A[j][i]); }
int main(void) { f(); f(); printf("%a %a\\n", A[4][5], total); }
"""
    code = same_output(source, "interchange(i,j)").code
    assert output_of(code, flag) == output_of(source, flag)


def test_a_static_callee_that_is_called_no_more_draws_no_warning():
    source = """#include <stdio.h>
int A[9][9];
static void mark(int r, int c) { A[r][c] = r - c; }
void f(void) { for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) mark(j, i); }
int main(void) { f(); printf("%d\\n", A[4][5]); }
"""
    assert same_output(source, "interchange(i,j)").nests[0].order == ["j", "i"]


def test_a_callee_in_a_header_is_inlined(tmp_path):
    header = "static inline void clear(float *p, int n) { int j = 0; for (; j < n; j++) p[j] = 0; }"
    (tmp_path / "vector.h").write_text(header)
    source = f'#include "vector.h"\nvoid f(int n, int m, float A[n][m]) {{ {ROWS}clear(A[i], m); }}'
    (tmp_path / "f.c").write_text(source)
    assert polyloop.read(tmp_path / "f.c").nest().interchange("i", "j").verify()


def thirty_calls(head):
    value = "j"
    for k in range(30):
        value = f"top({value}, A[j][i] + {k})"
    return program_of(SQUARE + f"A[j][i] = {value};", "void f(int n, int m, int A[m][n])", head)


FAN = "static int f0(int x) { return x & 7; }\n" + "".join(
    f"static int f{k + 1}(int x) {{ return {' + '.join([f'f{k}(x)'] * 6)}; }}\n" for k in range(6)
)


@pytest.mark.parametrize(
    "head",
    [
        "static int top(int x, int y) { return x > y ? x : y; }\n",
        "int least = 3;\nstatic int top(int x, int y) { return x > least ? x : y; }\n",
        FAN + "static int top(int x, int y) { return f6(x) % 5 + y; }\n",
    ],
    ids=["formula", "inlined", "formulas-of-formulas"],
)
def test_nested_calls_do_not_multiply_the_size_of_an_expression(head):
    (nest,) = thirty_calls(head).nests("f")
    assert nest.modelled, nest.reason
    assert nest.interchange("i", "j").verify()


def test_the_arguments_of_a_call_that_is_not_inlined_are_read_once():
    head = 'static int top(int x, int y) { __asm__("nop"); return x + y; }\n'
    *_, inner = thirty_calls(head).nests("f")
    assert not inner.modelled
    assert "calls `top`" in inner.reason
