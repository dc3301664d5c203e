"""The output is right under other -D values, and the user's bytes stay the user's."""

import pytest
from running import STRICT, output_of
from snippets import same_output

import polyloop

MAIN = """
#include <stdio.h>
int main(void) {
  for (unsigned t = 0; t < sizeof A / sizeof A[0][0]; t++) ((T *)A)[t] = (T)(t * t % 97) / (T)(t % 3 + 1);
  double result = f(), hash = 0;
  for (unsigned t = 0; t < sizeof A / sizeof A[0][0]; t++) hash = hash * 0.75 + ((T *)A)[t];
  printf("%a %a\\n", result, hash);
}
"""
LOOPS = "for (int i = 1; i < N; i++) for (int j = 0; j < 8; j++) "
DEFAULTS = "#ifndef N\n#define N 9\n#endif\n#ifndef T\n#define T int\n#endif\n"
OTHER_BUILDS = {
    "bound": ("T A[12][N];", "A[j][i] += i;", "-DN=20"),
    "offset": ("#ifndef D\n#define D 0\n#endif\nT A[12][N];", "A[j][i] += A[j + D][i - 1];", "-DD=1"),
    "factor": ("#ifndef D\n#define D 1\n#endif\nT A[30][N];", "A[j * D][i] += A[j][i - 1];", "-DD=0"),
    "function-like": ("#ifdef D\n#define UP(j) j + 1\n#else\n#define UP(j) j\n#endif\nT A[12][N];", "A[j][i] += A[UP(j)][i - 1];", "-DD"),
    "type-macro": ("T A[12][N];", "s += A[j][i];", "-DT=float"),
    "typedef": ("#undef T\n#ifdef D\ntypedef float T;\n#else\ntypedef int T;\n#endif\nT A[12][N];", "s += A[j][i];", "-DD"),
    "addend": ("#ifndef D\n#define D 2\n#endif\nT A[12][N];", "s += D * (A[j][i] - 30);", "-DD=0.7"),
}  # fmt: skip


@pytest.mark.parametrize("name", OTHER_BUILDS)
def test_another_build_is_still_right(name):
    head, body, flag = OTHER_BUILDS[name]
    source = f"{DEFAULTS}{head}\ndouble f(void) {{ T s = 0; {LOOPS}{body} return s; }}{MAIN}"
    code = same_output(source, "interchange(i,j)").code
    assert output_of(code, flag) == output_of(source, flag)


@pytest.mark.parametrize("start", ["\ufeff", "/* shape */ ", "// old Mac\r"])
def test_an_if_is_seen_whatever_stands_before_it(start):
    head, body, flag = OTHER_BUILDS["function-like"]
    head = head.replace("T A[12][N];", DEFAULTS + "T A[12][N];")
    source = f"{start}{head}\ndouble f(void) {{ {LOOPS}{body} return 0; }}{MAIN}"
    code = same_output(source, "interchange(i,j)").code
    assert output_of(code, flag) == output_of(source, flag)


def test_a_counter_that_only_another_build_reads_gets_its_final_value():
    source = f"""{DEFAULTS}T A[12][N];
double f(void) {{
  int i, j = 0;
  for (i = 1; i < N; i++) for (j = 0; j < 8; j++) A[j][i] += 1;
#ifdef SHOW
  return i * 100 + j;
#endif
  return 0;
}}{MAIN}"""
    assert output_of(same_output(source, "interchange(i,j)").code, "-DSHOW") == output_of(
        source, "-DSHOW"
    )


CLEAN = b"""// na\xc3\xafve
float A[9][9];
void f(void) {
  int i, j;
  for (i = 0; i < 9; i++)
    for (j = 0; j < 9; j++) {
      // the first comment
      A[j][i] += 1; /* the second */
    }
  A[0][0] = 2; // after
}
"""
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "byte-order-mark": b"\xef\xbb\xbf" + CLEAN,
    "latin-1": CLEAN.replace(b"\xc3\xaf", b"\xef").replace(b"first", b"premi\xe8re"),
    "tabs": CLEAN.replace(b"  ", b"\t"),
    "no-final-newline": CLEAN.rstrip(),
    "omp.h": b"#include <omp.h>\n" + CLEAN,
    "continued-line": CLEAN.replace(b"+= 1", b"+\\\n= 1"),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(name, tmp_path):
    source, path = SAVED[name], tmp_path / "mon dossier é" / "noyau à.c"
    path.parent.mkdir()
    path.write_bytes(source)
    result = polyloop.read(path).optimize("interchange(i,j)")
    code = result.code
    assert result.nests[0].order == ["j", "i"]
    assert code.startswith(source[: source.index(b"void f")])
    assert source[source.index(b"void f") : source.index(b"for (i")] in code
    assert source[source.index(b"for (i") : source.index(b"}") + 1] in code
    assert code.endswith(source[source.index(b"}") + 1 :])
    assert all(
        line.strip() in code
        for line in source.splitlines()
        if b"// the" in line or b"/* the" in line
    )
    assert code.count(b"\r\n") in (0, code.count(b"\n"))
    assert output_of(code + b"\nint main(void) { f(); return A[3][4] != 1; }\n", *STRICT) == ""


def test_a_loop_under_an_openmp_pragma_is_left_alone_with_the_cause():
    source = CLEAN.replace(b"  for (i", b"#pragma omp parallel for collapse(2) ordered\n  for (i")
    result = polyloop.read("kernel.c", ["-fopenmp"], source=source).optimize()
    assert not result.changed
    assert all("#pragma omp parallel" in n.remarks[0].message for n in result.nests)


def test_a_nest_that_is_the_arm_of_an_if_keeps_its_else():
    source = f"{DEFAULTS}T A[12][N];\ndouble f(void) {{ if (A[0][2]) {LOOPS}A[j][i] += i; else return 5; return 0; }}{MAIN}"
    same_output(source, "interchange(i,j)")


def test_the_guard_reads_nothing_that_the_original_would_not():
    source = """#include <stdio.h>
struct shape { int width; float *cells; };
static void f(int n, int d, const struct shape *s) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < s->width / d; j++)
      s->cells[j * n + i] += 1;
}
int main(void) {
  float cells[40] = {0};
  f(0, 0, NULL);
  f(4, 2, &(struct shape){8, cells});
  printf("%g %g\\n", cells[15], cells[16]);
}"""
    same_output(source, "interchange(i,j)")


def test_loops_from_an_include_inside_a_function_are_left_alone(tmp_path):
    nest = "for (i = 0; i < 9; i++) for (j = 0; j < 9; j++) A[j][i] += i;\n"
    (tmp_path / "body.h").write_text(f"A[0][0] = i + j;\nif (i) {nest}")
    head, tail = "float A[9][9];\nint main(void) {\nint i, j;\n", '#include "body.h"\n'
    path = tmp_path / "main.c"
    path.write_text(f"{head}{nest}{tail}return A[0][0] != 18;\n}}\n")
    result = polyloop.read(path).optimize("interchange(i,j)")
    here, included = result.nests
    assert here.changed
    assert included.line == 5
    assert "included file `body.h`" in included.reason
    assert result.code.endswith(f"{tail}return A[0][0] != 18;\n}}\n".encode())
    assert output_of(result.code, f"-I{tmp_path}") == ""


def test_a_global_pointer_and_its_cells_are_tested_apart():
    source = """#include <stdio.h>
double cells[200], *from;
static void f(int n, double *to) {
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) to[i * n + j] += from[i * n + j] + 1;
}
int main(void) {
  double sum = 0;
  for (int gap = 0; gap < 100; gap += 9) from = cells + gap, f(8, cells + 7);
  for (int at = 0; at < 200; at++) sum = sum * 0.9 + cells[at];
  printf("%a\\n", sum);
}"""
    assert same_output(source, "interchange(i,j)").verify()
