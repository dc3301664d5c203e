"""New code is right in this build and in others, whatever the user's names and macros are.

Each case is built with and without -DOTHER. The new loops must run in the first build.
"""

import pytest
from running import output_of
from snippets import new_code

import polyloop

NEST = "for (int j = 0; j < 8; j++) for (int i = 0; i < 8; i++) "
HEADERS = {
    "library/pick.h": "#ifdef OTHER\n#define NEXT(x) ((x) + 1)\ntypedef float real;\n#else\n#define NEXT(x) ((x) - 1)\ntypedef double real;\n#endif\n",
    "layout.h": "#ifdef OTHER\ntypedef double grid[64];\n#define AT(m, i, j) m[8 * i + j]\n#else\ntypedef struct { double x[8][8]; } grid;\n#define AT(m, i, j) m.x[i][j]\n#endif\n",
    "far.h": " " * 600 + "typedef float far;\n",
    "rename.h": "#define B A\n",
    "rows.h": "static inline int below(int i) { return i + 1; }\n",
    "other_rows.h": "static inline int below(int i) { return i - 1; }\n",
}  # fmt: skip


def either(other, this):
    return f"#ifdef OTHER\n{other}\n#else\n{this}\n#endif\n"


def program(head, body, signature="int n", before="", arguments="8"):
    return f"""#include <stdio.h>
#include <float.h>
double A[12][12], B[12][12];
{head}
static void f({signature}) {{
  {before}
  {body}
}}
signed main(void) {{
  double hash = 0;
  for (signed at = 0; at < 144; at++) A[at / 12][at % 12] = at % 7 + 0.3, B[at / 12][at % 12] = at % 5;
  f({arguments});
  for (signed at = 0; at < 144; at++) hash = hash * 0.9 + A[at / 12][at % 12] + 3 * B[at / 12][at % 12];
  printf("%a\\n", hash);
}}
"""


CASES = {
    # What another build changes.
    "macro-of-a-library": ("#include <pick.h>", NEST + "A[i + 1][j + 1] += A[i][NEXT(j + 1)];"),
    "local-of-a-library-type": ("#include <pick.h>", NEST + "{ real t = A[i][j] / 3; B[i][j] = t; }"),
    "renamed-by-an-unread-header": ('#ifdef OTHER\n#include "rename.h"\n#endif', NEST + "A[i + 1][j] += B[i][j + 1];"),
    "macro-passed-to-a-macro": (either("#define UP(x) (x + 2)", "#define UP(x) (x)") + "#define APPLY(f, x) f(x)", NEST + "A[i + 1][j + 1] += A[i][APPLY(UP, j)];"),
    "macro-with-a-standard-one": (either("#define CAP(x) (x / 3)", "#define CAP(x) (x < FLT_MAX ? x : __LINE__ * 0)"), NEST + "{ float t = 1; t = CAP(A[i][j]); B[i][j] = t; }"),
    "redefined-after-the-nest": ("#define AT(i) (i + 1)", NEST + "A[AT(i)][j] += 1;\n#undef AT\n#define AT(i) 0\n"),
    "inferred-local": (either("float unit;", "double unit;"), NEST + "{ __typeof__(unit) t = A[i][j] / 3; B[i][j] = t; }"),
    "constant-enumeration": (either("enum e { low = -1, high };", "enum e { low = 7, high };") + "const enum e K[8] = {low, high};", NEST + "{ long t = K[i] - 9; B[i][j] = t; }"),
    "field-of-a-copied-struct": ("#include <pick.h>\nstruct p { real x, y; } P[8][8] = {{{0.1, 0.2}}}, Q[8][8];", NEST + "{ struct p t = P[i][j]; t.x /= 3; B[i][j] = t.x; }"),
    "run-time-row": (either("#define ROW n - 9", "#define ROW n"), NEST + "R[i][j] = R[i][j] * 2 + i;", "int n, double (*R)[ROW]", "", "12, (void *)A"),
    "size-of-a-local": (either("#define K 3", "#define K 2"), NEST + "{ double w[K]; w[0] = A[i][j]; B[i][j] = w[0] * sizeof w; }"),
    "size-of-an-outer-local": (either("#define K 3", "#define K 2"), NEST + "B[i][j] = w[0] * sizeof w;", "int n", "double w[K] = {2};"),
    "helper-gains-an-effect": ("int calls;\n" + either("#define NOTE calls++", "#define NOTE (void)0") + "static double g(double x) { NOTE; return x + 1; }", NEST + "{ B[i][j] = g(A[i][j]); A[i][j] = calls; }"),
    "restrict-is-dropped": (either("#define OWN", "#define OWN restrict"), NEST + "to[i + 1][j] += from[i][j + 1];", "double (*OWN to)[12], double (*OWN from)[12]", "", "A,\n" + either("A", "B")),
    # What another build lacks, or declares in another form.
    "extent-of-one-build": (either("double M[9][9];", "#define W 9\ndouble M[W][W];"), NEST + "{ M[i][j] += A[i][j]; B[i][j] = M[i][j]; }"),
    "array-of-one-build": ("#if !defined(OTHER) && defined(NEVER)\n#elif defined OTHER\n#define COUNT()\n#else\nlong counts[8][8];\n#define COUNT() counts[i][j]++\n#endif", NEST + "{ COUNT(); A[i][j] += 1; }"),
    "variable-or-macro": (either("#define scale 0.5", "double scale = 4;") + "double (*P)[12] = A;", NEST + "P[i][j] *= scale;"),
    "cells-or-fields": ('#include "layout.h"\ngrid M;', NEST + "{ AT(M, i, j) = A[i][j]; B[i][j] = AT(M, i, j); }"),
    "typedef-of-one-build": (either("#define CUT(x) (x)", "typedef float low;\n#define CUT(x) ((low)(x))"), NEST + "A[i][j] = CUT(A[i][j] / 3);"),
    "fixed-or-floating": (either("#define scalar float\n#define HALF(x) ((x) / 2)", "#define scalar int\n#define HALF(x) ((x) >> 1)") + "scalar M[8][8] = {{9}};", NEST + "if (HALF(M[i][j]) > 2) B[i][j] = 1;"),
    "constant-or-counter": (either("#define STEP (i + j)", "#define STEP 1"), NEST + "A[i][j] += STEP;"),
    "declared-once": ("#ifndef HAS_M\n#define HAS_M\ndouble M[9][9];\n#endif", NEST + "B[i][j] = M[i][j];"),
    # What must not keep the new loops from running.
    "inline-for-each-compiler": ("#ifdef __clang__\n#define INLINE inline\n#else\n#define INLINE __inline__ __attribute__((always_inline))\n#endif\nstatic INLINE double twice(double x) { return x + x; }", NEST + "B[i][j] = twice(A[i][j]);"),
    "array-for-each-compiler": ("#ifdef __clang__\ndouble M[9][9];\n#else\nstatic double M[9][9];\n#endif", NEST + "B[i][j] = M[i][j];"),
    "number-inside-a-macro": ("#define HALF (n / 2)\n#define LAST (n - (2 + 1))\n#define NIL ((void *)0)", "for (int j = 0; j < HALF; j++) for (int i = 0; i < LAST; i++) A[i][j] += B[0] != NIL;"),
    "spare-null": ("#ifndef NULL\n#define NULL 0\n#endif\ndouble *P;", NEST + "A[i][j] += P == NULL;"),
    "typedef-far-into-a-header": ('#include "far.h"', NEST + "A[i][j] = (far)B[i][j];"),
    # What the user's names hide.
    "enumerator-and-counter": ("enum { i = 8 };", "for (int j = 0; j < i; j++) for (int i = 0; i < 9; i++) A[i][j] += j;"),
    "macro-names-a-counter": ("enum { i = 7 };\n#define LAST (i + 1)", "for (int j = 0; j < LAST; j++) for (int i = 0; i < 9; i++) A[i][j] += j;"),
    "typedef-and-counter": ("typedef float i;", "for (int j = 0; j < 8; j++) { B[0][j] = (i)A[0][j]; for (int i = 1; i < 9; i++) A[i][j] += B[0][j]; }"),
    "extent-is-hidden": ("enum { W = 12 };\ndouble (*G)[W] = A;", "for (int j = 0; j < n; j++) for (int i = 0; i < W; i++) G[i][j] += G[i + 1][j];", "int n, int W", "", "11, 3"),
    "long-is-a-macro": ("#define long short", "for (int j = 0; j < n; j++) for (int i = j; i < n; i++) A[i][j] += j;"),
    "const-is-a-macro": ("#define const volatile", NEST + "{ int k = i + 1; A[k][j] += j; }"),
    "only-a-pin-names-the-field": ("struct { int rows; } all = {3};\n#define rows all.rows", NEST + "if (i > 8) B[i][j] = rows; else A[i][j] *= 2;"),
    "variable-is-its-own-macro": ("struct { double scale; } all = {3};\n#define scale all.scale", NEST + "{ double t = scale; A[i][j] *= t; }"),
}  # fmt: skip


@pytest.fixture
def folder(tmp_path):
    for name, text in HEADERS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def optimized(source, folder, *more):
    flags = ["-isystem", f"{folder}/library", f"-I{folder}", *more]
    result = polyloop.read("kernel.c", flags, source=source).optimize(
        "interchange(i,j)", function="f"
    )
    return result, [*flags, "-w", "-fno-sanitize=all"]


@pytest.mark.parametrize("name", CASES)
def test_each_build_prints_what_it_did(name, folder):
    source = program(*CASES[name])
    result, flags = optimized(source, folder)
    assert result.changed, result.nests[0].remarks
    code = result.to_c()
    at = code.index("{", len(new_code(result))) + 1
    never_old = f"{code[:at]} __builtin_trap(); {code[at:]}"
    assert output_of(never_old, *flags) == output_of(source, *flags)
    if any(word in source for word in ("OTHER", "pick.h", "layout.h")):
        assert output_of(result.code, *flags, "-DOTHER") == output_of(source, *flags, "-DOTHER")


def test_a_keyword_that_the_command_line_replaces(folder):
    source = program("", NEST + "{ float t = A[i][j] / 3; B[i][j] = t; }")
    result, flags = optimized(source, folder)
    flags.append("-Dfloat=double")
    assert output_of(result.code, *flags) == output_of(source, *flags)


@pytest.mark.parametrize("other", ["double", "float _Complex"])
def test_vectors_compile_where_a_number_beside_them_is_wider(other):
    head = either(f"typedef {other} real;", "typedef float real;") + "real M[8][8] = {{1}}, s = 3;"
    source = program(head, NEST + "M[i][j] *= s; B[0][0] = M[0][0];")
    result = polyloop.read("kernel.c", source=source).optimize(
        "interchange(i,j),vectorize(j)", function="f"
    )
    assert b"POLYLOOP_LOAD(polyloop_f32" in result.code
    flags = "-DOTHER", "-w", "-fno-sanitize=all"
    assert output_of(result.code, *flags) == output_of(source, *flags)


def test_a_long_expansion_draws_no_warning(folder):
    head = "#define FOUR(x) (x + x + x + x)\n#define MANY(x) FOUR(FOUR(FOUR(FOUR(FOUR(x)))))"
    source = program(head, NEST + "B[i][j] = MANY(n);")
    result, _ = optimized(source, folder)
    assert result.changed
    assert output_of(result.code, "-pedantic-errors", "-fno-sanitize=all")


def test_a_helper_from_a_header_that_a_macro_names_is_not_read(folder):
    source = program("#include ROWS", NEST + "A[i + 1][j] += A[below(i + 1)][j + 1];")
    flags = [f"-I{folder}", '-DROWS="rows.h"']
    assert "`below`" in polyloop.read("kernel.c", flags, source=source).nest("f").reason


@pytest.mark.parametrize(
    "body",
    [
        "#define END ; }\n{ " + NEST + "A[i][j] += 1 END",
        "#define TWICE(x) x; B[0][0]++\nif (n) while (n--) " + NEST + "TWICE(A[i][j] += 1);",
    ],
)
def test_a_nest_that_ends_inside_a_macro_is_left_alone(body):
    nests = polyloop.read("kernel.c", source=program("", "\n" + body)).nests("f")
    assert "only part of what a macro expands to" in nests[0].reason


PRODUCT = """void f(int n, double C[restrict n][n], double A[restrict n][n], double B[restrict n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
    C[i][j] += A[i][k] * B[j][k];
}"""


@pytest.mark.parametrize(
    ("head", "flags", "allocates"),
    [
        ("void free(void *);\n", [], True),
        ("", ["-ffreestanding"], False),
        ("static int calloc;\n", [], False),
        ("void *calloc(unsigned long n, unsigned long size) { return 0; }\n", [], False),
    ],
)
def test_only_the_c_librarys_heap_is_used(head, flags, allocates):
    nest = polyloop.read("f.c", flags, source=head + PRODUCT).nest("f").interchange("j", "k")
    if allocates:
        assert "__builtin_calloc" in nest.optimize("pack(B,j)").to_c()
    else:
        with pytest.raises(polyloop.Unknown, match="`calloc` and `free`"):
            nest.optimize("pack(B,j)")
