"""What bears on a nest is understood, or harmless, or else named as the reason to leave it."""

import pytest
from running import STRICT, output_of

import polyloop

NEST = "for (j = 0; j < 8; j++) for (i = 0; i < 8; i++) "
ADD = NEST + "A[i][j] += i + 1;"
SWAP = "interchange(i,j)"


def parts(**pieces):
    """The arguments of `program`."""
    return pieces


def program(head="", before="", nest=ADD, after="", function="void f(void)", tail=""):
    return f"""#include <stdio.h>
double A[9][9], seen;
{head}
{function} {{
  int i = -1, j = -1;
{before}
  {nest}
{after}
}}
{tail}
int main(void) {{
  int k;
  for (k = 0; k < 81; k++) A[k / 9][k % 9] = 1.0 / (k + 1);
  f();
  for (k = 0; k < 81; k++) seen = seen * 0.9 + A[k / 9][k % 9];
  printf("%.17g\\n", seen);
  return 0;
}}
"""


def first_nest(source, *flags):
    return polyloop.read("kernel.c", flags, source=source).nests("f")[0]


def check(source, *builds, passes=SWAP, flags=(), compiler="cc"):
    result = polyloop.read("kernel.c", flags, source=source).optimize(passes, function="f")
    assert result.changed, [nest.reason for nest in result.nests]
    for build in ("", *builds):
        both = [*flags, *build.split(), "-w"]
        before, after = (output_of(c, *both, compiler=compiler) for c in (source, result.code))
        assert before == after, build
    return result.code.decode()


def only(text, otherwise=""):
    return f"#ifdef OTHER\n{text}\n#else\n{otherwise}\n#endif"


SEES_THE_COUNTER = {
    "macro-of-a-macro": (parts(head=only("#define SHOW NOTE(j)", "#define SHOW") + "\n#define NOTE(x) seen = x", after="SHOW;"), "-DOTHER"),
    "macro-from-the-command-line": (parts(head="#ifndef HOOK\n#define HOOK\n#endif", after="HOOK;"), "-DHOOK=seen=i"),
    "macro-in-an-expression": (parts(head=only("#define LAST(x) j", "#define LAST(x) x"), after="seen = 1 + LAST(2);"), "-DOTHER"),
    "function-that-becomes-a-macro": (parts(head="void note(void) {}\n" + only("#define note() seen = i"), after="note();"), "-DOTHER"),
    "macro-under-an-if": (parts(head="#define SHOW seen = j", after=only("SHOW;")), "-DOTHER"),
    "return-that-another-build-drops": (parts(after=only("", "return;") + "\nseen = j;"), "-DOTHER"),
    "goto-that-another-build-adds": (parts(after=only("goto show;") + "\nj = 0; show: seen = j;"), "-DOTHER"),
    "digraph-if": (parts(after="%:ifdef OTHER\nseen = j;\n%:endif"), "-DOTHER"),
    "if-with-a-comment": (parts(after="# /* why */ if \\\n OTHER\nseen = j;\n#endif"), "-DOTHER"),
    "address-in-another-build": (parts(head="int *kept = &(int){0};", before=only("kept = &j;"), after="seen = *kept;"), "-DOTHER"),
    "size-of-a-row": (parts(after="double (*rows)[j + 2] = 0; seen = sizeof *rows;"), ""),
    "cleanup-by-macro": (parts(head="void end(double *p) { seen = *p; }\n#define ENDS __attribute__((__cleanup__(end)))", before="double t ENDS = 0;", nest=NEST + "{ t = A[i][j]; A[i][j] = t * 2; }"), ""),
    "clause-from-a-macro": (parts(head='#define ON(x) _Pragma(#x)', after="ON(omp parallel num_threads(j / 4) reduction(+ : seen))\nseen++;"), "-fopenmp"),
    "store-in-a-task": (parts(after="#pragma omp task\nj = 0;\nseen = j;"), "-fopenmp"),
    "address-through-generic": (parts(before="int *p = &_Generic(0, int: j);", after="seen = *p;"), ""),
    "start-that-another-build-skips": (parts(before="int k = 3;\n" + only("if (seen > 5)") + "\nk = 0;", nest=NEST + "A[i][j] += k++;"), "-DOTHER"),
}  # fmt: skip


@pytest.mark.parametrize("name", SEES_THE_COUNTER)
def test_whoever_can_see_a_variable_sees_its_value(name):
    pieces, build = SEES_THE_COUNTER[name]
    check(program(**pieces), build)


SUM = NEST + "S[j].f += A[i][j] * 1e-3;"
OTHER_TYPES = {
    "named-struct": f"struct s {{ int tag;\n{only('float f;', 'double f;')}\n}} S[9];",
    "unnamed-struct": f"struct {{\n{only('float f;', 'double f;')}\n}} S[9];",
    "whole-struct": only("typedef struct { float f; } s;", "typedef struct { double f; } s;") + "\ns S[9];",
    "field-typedef": only("typedef float t;", "typedef double t;") + "\nstruct { t f; } S[9];",
    "keyword-under-an-if": f"struct s {{\n{only('float', 'double')}\nf; }} S[9];",
}  # fmt: skip


@pytest.mark.parametrize("name", OTHER_TYPES)
def test_a_field_may_have_another_type_in_another_build(name):
    source = program(OTHER_TYPES[name], nest=SUM, after="seen = S[3].f;")
    assert "__builtin_types_compatible_p" in check(source, "-DOTHER", passes="scalarize")
    assert first_nest(source).optimize("scalarize").verify()


@pytest.mark.parametrize(
    ("pieces", "build"),
    [
        (parts(head=f"{only('union', 'struct')}\nu {{ double a[9][9], b[9][9]; }} U;", nest=NEST + "A[i][j] = U.a[i + 1][j] = U.b[i][j + 1] + i;"), "-DOTHER"),
        (parts(head="#ifndef N\n#define N 8\n#endif", nest="for (j = 0; j < N * 2 - 8; j++) for (i = 0; i < j; i++) A[i][j] += 1;"), "-DN=4+4"),
        (parts(head="#ifndef N\n#define N 8\n#endif", nest="for (j = -2; j < N; j++) for (i = 0; i < j; i++) A[i][j] += 1;"), "-DN=8u"),
        (parts(head="#ifndef N\n#define N 8\n#endif\nstruct { double v[N]; } s;", nest="for (j = 0; j < (int)(sizeof s.v / 8); j++) for (i = 0; i < 8; i++) A[i][j] += s.v[j] + 1;"), "-DN=5"),
        (parts(head="double up(double x) { return x; }\n" + only("#define up(x) (x + seen++)"), nest=NEST + "A[i][j] = up(A[i][j]);"), "-DOTHER"),
    ],
    ids=["union", "sum", "unsigned", "sizeof", "function"],
)  # fmt: skip
def test_a_name_may_mean_something_else_in_another_build(pieces, build):
    check(program(**pieces), build)


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        ("A[j][0] += (&X[i][j] != &X[j][i]) * X[i][j] * X[j][i];", "scalarize"),
        ("A[j][0] += (&X[i][j] - X[0]) + X[i][j];", "pack(X,i)"),
        ("{ t = X[i][j]; A[i][j] = t + (&t == own); }", SWAP),
        ("{ k = i; A[i][j] = (void *)&k == other; }", "widen"),
    ],
)
def test_an_address_is_that_of_the_cell_itself(body, passes):
    before = "double t, *own = &t; int k = 0; void *other = &k; X[2][2] = X[1][3] = 3;"
    check(program("double X[9][9];", before, NEST + body), passes=passes)


@pytest.mark.parametrize(
    "declaration",
    [
        "struct { double a[9][9]; } s = {{{0}}}; double (*q)[9] = &s.a[0];",
        "struct { struct { double a[9][9]; }; double w; } o = {0}; struct in { double a[9][9]; } s = {0}; double (*q)[9] = s.a + (int)o.w;",
    ],
)
def test_a_pointer_may_reach_a_member_array(declaration):
    nest = NEST + "q[i][j + 1] = s.a[i + 1][j] + 1;"
    check(program(before=declaration, nest=nest, after="seen = s.a[0][5];"))


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("call", ["memcpy(to + i * 8 + j, from + i * 8 + j, 4)", "memset(to + i * 8 + j, 0, 4)"])  # fmt: skip
def test_bytes_are_copied_whatever_their_type_and_alignment(call, compiler):
    source = f"""#include <stdio.h>
#include <string.h>
static inline void f(unsigned *restrict to, const unsigned *restrict from) {{ int i, j; {NEST}{call}; }}
__attribute__((noinline)) float g(float *a, float *b) {{ *a = 1; f((unsigned *)a, (unsigned *)b); return *a; }}
float a[70], b[70] = {{2}};
int main(void) {{ printf("%g\\n", g(a, b)); }}"""
    code = check(source, "-O2 -fno-sanitize=all", passes=SWAP + ",scalarize", compiler=compiler)
    assert "__builtin_mem" in code


WRAPS = parts(head="volatile int start = 2147483644;", before="int s = start;", nest=NEST + "if (s + i > s) A[i][j] += 1;")  # fmt: skip


@pytest.mark.parametrize(
    "change",
    [
        parts(function='__attribute__((optimize("-fwrapv"))) void f(void)'),
        parts(function='void f(void) __attribute__((optimize("O2,no-strict-overflow")));\nvoid f(void)'),
        parts(function='#if defined(__GNUC__) && !defined(__clang__)\n#pragma GCC optimize "wrapv"\n#endif\nvoid f(void)'),
        parts(function='#define SET(x) __attribute__((optimize(#x)))\nSET(wrapv) void f(void)'),
        parts(function='_Pragma("GCC optimize(\\"wrapv\\")") void f(void)'),
    ],
)  # fmt: skip
def test_overflow_wraps_wherever_the_file_says_so(change):
    source = program(**WRAPS | change)
    code = first_nest(source).optimize(SWAP).to_c()
    build = "-O2", "-fno-sanitize=all"
    assert output_of(code, *build, compiler="gcc") == output_of(source, *build, compiler="gcc")


COPY = NEST + "A[i][j] = B[i][j];"
LEFT_ALONE = {
    "assembler-name": (parts(head='extern double B[9][9] __asm__("A");', nest=COPY), "assembler name"),
    "later-alias": (parts(head="extern double B[9][9];", nest=COPY, tail='extern double B[9][9] __attribute__((weak, alias("A")));'), "attribute"),
    "alias-by-macro": (parts(head='#define SAME(x) __attribute__((alias(#x)))\nextern double B[9][9] SAME(A);', nest=COPY), "`alias`"),
    "alias-in-another-build": (parts(head=only('extern double B[9][9] __attribute__((alias("A")));', "double B[9][9];"), nest=COPY), "`alias`"),
    "pragma-weak": (parts(head="#ifndef __clang__\n#pragma weak B = A\n#endif\nextern double B[9][9];", nest=COPY), "#pragma weak"),
    "renamed": (parts(head="#pragma redefine_extname B A\nextern double B[9][9];", nest=COPY), "redefine_extname"),
    "assembly": (parts(head='extern double B[9][9];\n__asm__(".set B, A");', nest=COPY), "assembler name"),
    "may-alias": (parts(head="typedef long __attribute__((may_alias)) word; word (*B)[9];", nest=COPY), "`may_alias`"),
    "may-alias-cast": (parts(head="typedef long word __attribute__((may_alias));", nest=NEST + "*(word *)&A[i][j] = 1;"), "`may_alias`"),
    "may-alias-struct": (parts(head="struct w { long x; } __attribute__((may_alias)); struct w *p;", nest=NEST + "A[i][j] = p[i].x;"), "`may_alias`"),
    "unaligned": (parts(head="typedef double loose __attribute__((aligned(1))); loose (*B)[9];", nest=COPY), "alignment"),
    "byte-order": (parts(head='struct __attribute__((scalar_storage_order("big-endian"))) s { int x; } S[9];', nest=NEST + "A[i][j] = S[i].x;"), "scalar_storage_order"),
    "address-space": (parts(head="double __attribute__((address_space(256))) (*B)[9];", nest=COPY), "address_space"),
    "thread-local": (parts(head="_Thread_local double B[9][9];", nest=COPY), "thread-local"),
    "thread-local-in-another-build": (parts(head=only("__thread") + "\ndouble B[9][9];", nest=COPY), "thread-local"),
    "errno": (parts(head="#include <errno.h>\n#include <math.h>", before="int *e = &errno;", nest=NEST + "A[i][j] = log(A[i][j] - 1) + *e;"), "errno"),
    "errno-in-the-loop": (parts(head="#include <errno.h>\n#include <math.h>", nest=NEST + "{ A[i][j] = log(i - j); seen += errno; }"), "errno"),
    "own-popcount": (parts(head="int popcount(int);", nest=NEST + "A[i][j] = popcount(i);"), "`popcount`"),
    "own-round": (parts(head="int round(int);", nest=NEST + "A[i][j] = round(i);"), "`round`"),
    "renamed-function": (parts(head='double sin(double) __asm__("next");', nest=NEST + "A[i][j] = sin(i);"), "`sin`"),
    "const-in-one-build": (parts(head=only("", "__attribute__((const))") + "\nint next(int);", nest=NEST + "A[i][j] = next(i);"), "`next`"),
    "unknown-builtin": (parts(nest=NEST + "A[i][j] = __builtin_readcyclecounter();"), "__builtin_readcyclecounter"),
    "pragma-by-stringizing": (parts(head="#define DO(x) _Pragma(#x)\n#define PAR(c) DO(omp taskloop c)", before="PAR(private(i))"), "#pragma omp taskloop"),
    "pragma-in-the-loop-macro": (parts(head='#define EACH(x) _Pragma("omp simd") for (x = 0; x < 8; x++)', nest="EACH(j) for (i = 0; i < 8; i++) A[i][j] = 1;"), "#pragma omp"),
    "digraph-pragma": (parts(before="%:pragma omp taskloop"), "#pragma omp taskloop"),
    "pragma-in-a-callee": (parts(head='#define ONE _Pragma("omp atomic")\nvoid add(double *p) { ONE\n*p += 1; }', nest=NEST + "add(&A[i][j]);"), "directive"),
    "offloaded": (parts(before="#pragma omp target\n{", after="}"), "#pragma omp target"),
    "floating-point-environment": (parts(head="#pragma STDC FENV_ACCESS ON"), "FENV_ACCESS"),
    "pragma-in-the-function": (parts(before="{\n#pragma clang fp reassociate(on)\nseen = 1;", after="}"), "clang fp"),
    "unknown-pragma": (parts(head="#pragma vendor magic"), "#pragma vendor magic"),
    "trapping": (parts(head='#pragma GCC optimize("trapv")'), "trapv"),
    "x87": (parts(function='__attribute__((target("fpmath=387"))) void f(void)'), "fpmath=387"),
    "unknown-attribute": (parts(function="__attribute__((noinline, magic(1))) void f(void)"), "`magic`"),
    "standard-attribute": (parts(nest="for (j = 0; j < 8; j++) [[omp::directive(simd)]] for (i = 0; i < 8; i++) A[i][j] = 1;"), "`directive`"),
    "attribute-before-the-nest": (parts(before="[[omp::directive(parallel for)]]"), "`directive`"),
    "atomic": (parts(head="_Atomic int B[9][9];", nest=COPY), "tomic"),
}  # fmt: skip


@pytest.mark.parametrize("name", LEFT_ALONE)
def test_what_is_not_understood_is_named(name):
    pieces, cause = LEFT_ALONE[name]
    nest = polyloop.read("kernel.c", source=program(**pieces)).optimize(function="f").nests[0]
    assert cause in nest.remarks[0].message and not nest.changed


def test_a_hint_that_only_another_build_has_leaves_with_its_loop():
    head = only('#define FAST _Pragma("GCC ivdep")', "#define FAST")
    check(program(**parts(head=head, before="FAST")), "-DOTHER")


HARMLESS = {
    "hints": parts(head="double B[9][9] __attribute__((aligned(64), used));", nest=COPY, function="__attribute__((noinline, hot)) void f(void)"),
    "pragmas": parts(head='#pragma GCC optimize("O3", "unroll-loops")\n#pragma pack(1)\n#pragma GCC diagnostic ignored "-Wall"\n#if 0\n#pragma magic\n#endif'),
    "on-other-things": parts(head='extern double B[9][9] __attribute__((alias("seen")));\n_Thread_local int own;', after='__asm__ volatile("" ::: "memory");'),
    "in-another-function": parts(head="void g(void) {\n#pragma magic\n}"),
    "math-without-errno": parts(head="#include <math.h>", nest=NEST + "A[i][j] = log(A[i][j]);"),
    "exact-math-with-errno": parts(head="#include <errno.h>\n#include <math.h>", nest=NEST + "A[i][j] = fabs(A[i][j]);", after="seen = errno;"),
    "inside-a-parallel-region": parts(before="#pragma omp parallel num_threads(1)\n{", after="}"),
}  # fmt: skip


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_harmless_stops_nothing(name):
    assert first_nest(program(**HARMLESS[name])).interchange("i", "j").changed


def test_a_helper_leaves_the_errno_of_its_last_call():
    head = "#include <errno.h>\n#include <math.h>\nstatic double l(double x) { double y = log(x); return y; }"
    nest = NEST + "A[i][j] = l(i == 7 && j == 6 ? 0 : i == 6 && j == 7 ? -1 : 1) > 0;"
    check(program(head, nest=nest, after="A[8][8] = errno;"))


def test_a_header_has_its_say(tmp_path):
    (tmp_path / "state.h").write_text("#pragma once\nextern double B[9][9];\n#pragma omp threadprivate(B)\n")  # fmt: skip
    source = program('#include "state.h"', nest=COPY)
    included = first_nest(program(nest=COPY), "-include", f"{tmp_path}/state.h")
    for nest in (first_nest(source, f"-I{tmp_path}"), included):
        with pytest.raises(polyloop.Unknown, match="already gives it to threads"):
            nest.apply("parallel(j)")


@pytest.mark.parametrize("scalar", ["double t;", "static double t;"])
def test_no_pragma_denies_the_dependence_through_a_scalar_in_memory(scalar):
    nest = "for (i = 0; i < 99; i++) for (j = 0; j < 99; j++) { t = V[i][j]; B[i][j] = t; }"
    head = "double B[99][99], V[99][99];"
    shared = first_nest(program(head + scalar, nest=nest)).optimize(SWAP + ",scalarize")
    own = first_nest(program(head, "double t;", nest)).optimize(SWAP + ",scalarize")
    assert "INDEPENDENT" not in shared.to_c() and "INDEPENDENT" in own.to_c()


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("passes", ["tile(j,i,3)", "unroll-and-jam(j,2),scalarize", "parallel(j)", "pack(B,i)"])  # fmt: skip
def test_c89_stays_c89(passes, compiler):
    head = """#ifndef SCALE
#define SCALE(x) (2 * (x))
#endif
double B[9][9], *R[9], V[9], C[9][9];"""
    before = "double *p; for (i = 0; i < 9; i++) R[i] = C[i];"
    nest = NEST + "{ p = R[j] + i; V[j] += SCALE(B[i][j]) + A[j][i]; *p = i; }"
    source, flags = program(head, before, nest, "seen = V[3];"), ["-std=c89"]
    code = polyloop.read("kernel.c", flags, source=source).nests("f")[1].optimize(passes).code()
    build = *flags, *STRICT, "-pedantic-errors", "-fopenmp"
    assert output_of(code, *build, compiler=compiler) == output_of(
        source, *build, compiler=compiler
    )


def test_headers_that_include_each_other(tmp_path):
    for name, other in ("ab", "ba"):
        text = f'#ifndef {name}_H\n#define {name}_H\n#include "{other}.h"\nextern int {name};\n#endif\n'
        (tmp_path / f"{name}.h").write_text(text)
    assert first_nest(program('#include "a.h"'), f"-I{tmp_path}").modelled
