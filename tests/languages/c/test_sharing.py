"""Loops under `omp for` are rewritten for the threads of their build, and stay right in others."""

import re

import pytest
from running import STRICT, output_of

import polyloop

SWAPPED = "for (int j = 0; j < m; j++) for (int k = 0; k < 5; k++) A[{i}][k][j] += B[k][j] * 77u + (unsigned)({i});"
PLAIN = SWAPPED.format(i="i")
EACH = "for (int i = 0; i < n; i++)"
# With the pragmas around the loop whose iterations the threads share.
SLICED = {
    "plain": f"#pragma omp parallel for\n{EACH} {PLAIN}",
    "under_an_if": f"#ifdef _OPENMP\n#pragma omp parallel for if (n > 4) num_threads(m % 3 + 1)\n#endif\n{EACH} {{ if (i % 4 == 1) continue; {PLAIN} }}",
    "same_threads": f"#pragma omp parallel for num_threads(3) schedule(static)\n{EACH} {{ V[i] += (unsigned)omp_get_thread_num(); {PLAIN} }}",
    "same_chunks": f"#pragma omp parallel for num_threads(2) schedule(static, 16)\n{EACH} {{ V[i] += (unsigned)omp_get_thread_num(); {PLAIN} }}",
    "same_sum": f"float s = 0.5f;\n#pragma omp parallel for num_threads(2) reduction(+ : s)\n{EACH} {{ s += 1.0f / (float)(i + 3); {PLAIN} }}\nV[1] += (unsigned)((s - (float)(int)s) * 1e7f);",
    "downward": f"long i;\n#pragma omp parallel for num_threads(3) schedule(guided)\nfor (i = n - 1; i >= 2; i -= 3) {PLAIN}",
    "run_time_step": f"const int step = 2;\n#pragma omp parallel for num_threads(3) schedule(dynamic, 2)\nfor (size_t i = 1; (size_t)(n > 0 ? n : 0) > i; i += step) {PLAIN}",
    "mixed_types": f"size_t end = n > 0 ? (size_t)n : 0;\n#pragma omp parallel for num_threads(2)\nfor (unsigned i = 0; i < end; i++) {PLAIN}",
    "collapsed": f"int a;\n#pragma omp parallel for num_threads(4) collapse(3)\nfor (a = 0; a < n / 12; a++) {{ for (int b = 2; b >= 0; b--) for (int c = 0; c != 4; c++) {SWAPPED.format(i='a * 12 + b * 4 + c')} }}",
    "private": "int i, j, k; unsigned t, seen = 7;\n#pragma omp parallel for num_threads(3) default(none) shared(A, B, n, m) private(t, j, k) firstprivate(seen)\nfor (i = 0; i < n; i++) { seen += (unsigned)i; for (j = 0; j < m; j++) for (k = 0; k < 5; k++) { t = B[k][j] + seen; A[i][k][j] += t; } }",
    "simd": f"#pragma omp parallel for simd num_threads(3)\n{EACH} {PLAIN}",
    "in_a_region": f"""unsigned sum = 0; int i;
#pragma omp parallel num_threads(3) default(none) shared(A, B, V, n, m, sum)
  {{
    unsigned mine = 0;
#pragma omp for schedule(static) nowait
    for (i = 0; i < n; i++) {{ mine += (unsigned)i; V[i] += mine; {PLAIN} }}
#pragma omp for schedule(static)
    for (i = 0; i < n; i++) V[i] += A[i][1][1] + mine;
#pragma omp for reduction(+ : sum) schedule(dynamic)
    for (i = 0; i < n; i++) {{ sum += V[n - 1 - i]; {PLAIN} }}
#pragma omp single
    V[0] += sum;
  }}""",
    # The guard fails for the first thread alone.
    "threads_disagree": f"""#pragma omp parallel num_threads(3)
  {{
    unsigned *p = omp_get_thread_num() ? &B[0][0] : &A[0][0][0], *q = &A[0][0][0];
#pragma omp for
    {EACH} for (int j = 0; j < m; j++) for (int k = 0; k < 5; k++) q[i * 45 + k * 9 + j] += p[j * 5 + k];
  }}""",
}  # fmt: skip
KEPT = {
    "last_value": f"int last = -1;\n#pragma omp parallel for lastprivate(last)\n{EACH} {{ last = i; {PLAIN} }}\nV[2] += n > 0 ? (unsigned)last : 0;",
    "one_by_one": f"#pragma omp parallel for num_threads(2) schedule(static, 1)\n{EACH} {{ V[i] += (unsigned)omp_get_thread_num(); {PLAIN} }}",
    "critical": f"#pragma omp parallel for\n{EACH} {{\n#pragma omp critical\nV[3] += (unsigned)i;\n{PLAIN} }}",
    "labelled": f"#pragma omp parallel for\n{EACH} {{ if (V[i] == 9) goto next; {PLAIN} next:; }}",
}  # fmt: skip
CASES = SLICED | KEPT
PROGRAM = "\n".join(
    [
        "#include <stdio.h>\n#include <stddef.h>",
        "#ifdef _OPENMP\n#include <omp.h>\n#else\nstatic int omp_get_thread_num(void) { return 0; }\n#endif",
        "unsigned A[40][5][9], B[5][9], V[40];",
        *(f"void {name}(int n, int m) {{\n{body}\n}}" for name, body in CASES.items()),
        """static void run(const char *name, void (*f)(int, int)) {
  static const int sizes[] = {40, 37, 13, 2, 1, 0, -3};
  unsigned hash = 0;
  for (unsigned x = 0; x < 40 * 45; x++) A[x / 45][x / 9 % 5][x % 9] = B[x / 9 % 5][x % 9] = V[x % 40] = x;
  for (int at = 0; at < 7; at++) f(sizes[at], 9 - at);
  for (int x = 0; x < 40 * 45; x++) hash = hash * 31 + A[x / 45][x / 9 % 5][x % 9] + V[x % 40];
  printf("%s %u\\n", name, hash);
}""",
        "int main(void) {",
        *(f'  run("{name}", {name});' for name in CASES),
        "}\n",
    ]
)
WITHOUT = *STRICT, "-Wno-unknown-pragmas"


def rewritten(source, passes, *flags, **permissions):
    return polyloop.read("p.c", flags, source=source, **permissions).optimize(passes)


@pytest.fixture(scope="module")
def expected():
    return {"on": output_of(PROGRAM, "-fopenmp"), "off": output_of(PROGRAM)}


def test_threads_run_slices_in_any_build(expected):
    result = rewritten(PROGRAM, "interchange(j,k)", "-fopenmp")
    sliced = {n.function for n in result.nests if n.changed and "share" in n.remarks[0].message}
    assert sliced == set(SLICED)
    assert {nest.function for nest in result.nests if nest.changed} == set(CASES)
    assert output_of(result.code, "-fopenmp", *STRICT) == expected["on"]
    assert output_of(result.code, *WITHOUT) == expected["off"]


def test_the_shared_loop_itself_can_be_jammed():
    source = (
        PROGRAM[: PROGRAM.index("void under_an_if")] + PROGRAM[PROGRAM.index("static void run") :]
    )
    source = re.sub(r'  run\("(?!plain).*\n', "", source)
    expected = output_of(source)
    for flags in ([], ["-fopenmp"]):
        result = polyloop.read("p.c", flags, source=source).optimize("jam(i,4)", function="plain")
        assert result.changed and output_of(result.code, *flags) == expected
        is_told = any(remark.name == "OneThread" for remark in result.nests[0].remarks)
        assert is_told == (not flags)


def test_code_for_one_thread_leaves_a_build_with_threads_as_it_was(expected):
    result = rewritten(PROGRAM, "interchange(j,k)")
    assert {nest.function for nest in result.nests if nest.changed} == set(CASES)
    assert output_of(result.code, *WITHOUT) == expected["off"]
    assert output_of(result.code, "-fopenmp", *STRICT) == expected["on"]


LANES = """float A[9][9], s, t;
float f(int n) {{
  float sum = 0, t = 1; int at = 0;
  for (int i = 0; i < n; i++)
#pragma omp simd {}
    for (int j = 0; j < n; j++) {{ t = A[j][i] * 2; A[j][i] = t; {} }}
  return {};
}}"""


@pytest.mark.parametrize(
    ("clause", "more", "read", "flags", "is_free"),
    [
        ("private(t)", "", "0", ["-fopenmp"], True),
        ("private(t)", "", "t", [], False),
        ("linear(at : 2)", "", "at", [], False),
        ("reduction(+ : at)", "at += j;", "at", ["-fopenmp"], True),
        ("reduction(+ : sum)", "sum += t;", "sum", [], True),
        ("reduction(+ : sum)", "sum += t;", "sum", ["-fopenmp-simd"], False),
    ],
)
def test_simd_goes_only_where_lanes_change_nothing(clause, more, read, flags, is_free):
    [nest] = rewritten(LANES.format(clause, more, read), "widen", *flags).nests
    assert nest.changed == is_free


def test_verify_runs_the_code_for_one_thread():
    source = f"unsigned A[40][5][9], B[5][9];\nvoid f(int n, int m) {{\n{SLICED['plain']}\n}}\n"
    first = polyloop.read("p.c", source=source)
    code = first.optimize("interchange(j,k)").to_c()
    wrong = polyloop.read("q.c", source=code.replace("* 77", "* 78", 1))
    assert first.verify(wrong).outcome == "different"


ROWS = """#include <stdio.h>
void f(int n, int m, double (*a)[m], double *b, double *last) {
  double t = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) { t = a[i][j] * 2; b[i * m + j] = t + j; }
  *last = t;
}
int main(void) {
  static double a[9][7] = {{1, 2}, [8] = {[6] = 5}}, b[63], last;
  f(9, 7, a, b, &last);
  printf("%g %g %g\\n", b[1], b[62], last);
}
"""


def test_new_threads_run_a_function_that_keeps_its_pointers_apart():
    code = polyloop.read("p.c", source=ROWS).optimize("parallel(i)", function="f").to_c()
    turn = code[code.index("polyloop_kernel_f_2(") :].partition("\n}\n")[0]
    assert "__restrict b" in turn and "for (" in turn and "omp" not in turn
    assert output_of(code, "-fopenmp", *STRICT) == output_of(ROWS)


def test_new_threads_take_short_iterations_many_at_a_time():
    source = "void f(int n, float *a, float *b) { for (int i = 0; i < n; i++) a[i] = b[i] / a[i]; }"
    result = polyloop.read("p.c", source=source).optimize(parallel=True, sizes={"n": 10**6})
    assert re.search(r"block\(i@1,\d+\),parallel\(i_tile", result.nests[0].recipe)


def test_neighbours_under_ignored_pragmas_are_fused():
    loops = (f"#pragma omp parallel for\n{EACH} {own};" for own in ("V[i] += 1", "W[i] = V[i]"))
    source = "unsigned V[40], W[40];\nvoid f(int n) {{\n{}\n{}\n}}\n".format(*loops)
    for flags, count in (([], 1), (["-fopenmp"], 2)):
        assert len(polyloop.read("p.c", flags, source=source).joined().nests()) == count
