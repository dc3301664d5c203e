"""What a kernel outside its function could get wrong, and which variables it may take by value."""

import re

import pytest
from running import STRICT, output_of

import polyloop

HEAD = "#include <stdio.h>\n#include <stdlib.h>\nunsigned A[40][40];\n"
LOOPS = "for (int i = 0; i < n; i++) for (int j = 0; j < 30; j++)"
MAIN = 'int main(void) { f(9); printf("%u\\n", A[7][5]); }\n'


def unrolled(source):
    code = polyloop.read("a.c", source=HEAD + source).optimize("unroll(j,2)").to_c()
    assert "polyloop: begin" in code
    return code


@pytest.mark.parametrize("passes", ["unroll-and-jam(j,2)", "unroll-and-jam(j,2),scalarize,widen"])
def test_jammed_copies_keep_their_order_under_gcc(passes):
    source = """#include <stdio.h>
__attribute__((noinline)) void f(long m, long n, double *restrict A, double *restrict C, double *restrict D) {
  for (long j = 0; j < m; j++)
    for (long k = 0; k < n; k++) { C[j * n + k] = A[j * n + k]; A[j * n + k] = D[j * n + k]; }
}
double X[3][600];
int main(int count, char **words) {
  X[0][70] = 1, X[2][70] = 2;
  f(9 + count, 59 + count, X[0], X[1], X[2]);
  printf("%g %g\\n", X[0][70], X[1][70]);
  return !words;
}"""
    code = polyloop.read("a.c", source=source).optimize(passes, function="f").to_c()
    assert output_of(code, *STRICT, "-O2", "-fno-sanitize=all", compiler="gcc") == "2 1\n"


def test_a_kernel_gets_the_private_copy_of_a_global():
    code = unrolled(f"""int g = 1, t;
void f(int n) {{
#pragma omp parallel for num_threads(1) firstprivate(g)
  for (t = 3; t < 4; t++) {{ g = 50; fflush(0); {LOOPS} A[j][i] += g + t; }}
}}\n""")
    assert "POLYLOOP_KERNEL" in code
    assert output_of(code + MAIN, "-fopenmp") == "53\n"


# With `@` for a nest that reads `k`: whether `k` has a value there on every path, in every build.
PATHS = {
    "k = atoi(s); @": True,
    "if (!(k = atoi(s))) return; @": True,
    "if (n) k = 1; else k = 2; @": True,
    "if (n) k = 1; else abort(); @": True,
    "if (atoi(s)) { int k = atoi(s); @ }": True,
    "switch (n) { case 0: k = 1; break; default: k = 2; } @": True,
    "k = 1; while (atoi(s)) { @ }": True,
    "if (n && (k = atoi(s))) return; @": False,
    "if (atoi(s)) k = 1; else { @ }": False,
    "switch (n) { case 0: k = 1; break; case 3: break; default: k = 2; } @": False,
    "switch (atoi(s)) { int k; case 0: k = 1; case 1: @ }": False,
    "while (atoi(s)) k = 1; @": False,
    "if (n) goto late; k = 1; back: @ return; late: goto back;": False,
    "\n#ifndef OTHER\nk = 1;\n#endif\n@": False,
}


def test_only_a_variable_that_surely_has_a_value_is_passed_by_value():
    """clang takes a call with an argument that has no value for one that is never made."""
    bodies = (path.replace("@", f"{LOOPS} A[j][i] += k;") for path in PATHS)
    code = unrolled(
        "".join(f"void f{at}(int n, char *s) {{ int k; {b} }}\n" for at, b in enumerate(bodies))
    )
    heads = re.findall(r"POLYLOOP_KERNEL \w+ polyloop_kernel_\w+(\(.*\))", code)
    assert dict(zip(PATHS, ("int k" in head for head in heads), strict=True)) == PATHS


def test_a_kernel_loads_no_truth_value_that_the_source_only_sets():
    code = unrolled(f"int f(int n) {{ _Bool odd; {LOOPS} odd = A[j][i]++ & 1; return n && odd; }}")
    assert "odd_at[0] = " in code and "= odd_at" not in code


def test_a_macro_before_a_function_may_hold_statements():
    code = unrolled(f"#define SKIP(x)\nSKIP({{ 1; }})\nvoid f(int n) {{ {LOOPS} A[j][i]++; }}\n")
    assert "POLYLOOP_KERNEL" in code


def test_a_warning_that_the_function_turns_off_stays_off():
    code = unrolled(f"""void f(int n) {{
#pragma GCC diagnostic ignored "-Wsign-compare"
  {LOOPS} if (A[j][i] < n) A[j][i]++;
}}\n""")
    assert output_of(code + MAIN, *STRICT) == "1\n"


def test_a_name_that_another_build_declares_in_the_function_is_passed():
    code = unrolled(f"""int g = 1, h = 10;
enum {{ STEP = 100 }};
#ifdef OTHER
#define MORE , int h
#define GIVEN , 20
#else
#define MORE
#define GIVEN
#endif
void f(int n MORE) {{
#ifdef OTHER
  int g = 2;
  enum {{ STEP = 200 }};
#endif
  {LOOPS} A[j][i] += g + h + STEP;
}}\n""")
    assert "POLYLOOP_KERNEL" in code
    assert output_of(code + MAIN.replace("9", "9 GIVEN"), "-DOTHER") == "222\n"


def test_a_build_whose_rows_have_a_run_time_length_gets_the_original():
    code = unrolled(f"""#ifdef OTHER
#define ROWS(a) a[][n + 31]
#else
#define ROWS(a) a[][50]
#endif
void f(int n, unsigned ROWS(P)) {{ {LOOPS} P[j][i] += j; }}\n""")
    assert "P)[50]" in code
    assert output_of(code + MAIN.replace("9", "9, A"), "-DOTHER") == "7\n"


def test_a_build_whose_numbers_are_structs_compiles():
    code = unrolled(f"""#ifdef OTHER
typedef struct {{ double re, im; }} T;
#define REAL(z) z.re
#else
typedef double T;
#define REAL(z) z
#endif
void f(int n) {{ T s = {{3}}; {LOOPS} A[j][i] += REAL(s); }}\n""")
    assert output_of(code + MAIN, "-DOTHER") == "3\n"


def test_a_constant_that_becomes_a_parameter_draws_no_warning_of_its_sign():
    code = unrolled(f"""void f(int n) {{
  enum {{ LOW = 3 }};
  const int high = 9;
  {LOOPS} A[j][i] += A[j][i] < LOW + 1 && A[j][i] != high;
}}\n""")
    assert output_of(code + MAIN, "-O1", *STRICT) == "1\n"


@pytest.mark.parametrize("first", ["{{0}}", "{{0.0}}", "{{1, 2}, {3}}"])
def test_a_list_of_lists_is_read(first):
    source = f"""#include <stdio.h>
double A[9][9];
void f(int n) {{
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{
    double s[2][2] = {first};
    s[j % 2][1] += i;
    A[j][i] = s[0][1] + s[1][0] + s[1][1];
  }}
}}
int main(void) {{ f(9); printf("%g %g\\n", A[3][4], A[8][2]); }}
"""
    result = polyloop.read("p.c", source=source).optimize("widen", function="f")
    assert result.changed and output_of(result.code) == output_of(source)
