"""A kernel is a function of its own wherever C allows that, and is right either way."""

import re
import shutil
import subprocess

import pytest
from running import STRICT, output_of
from snippets import nest_of

import polyloop

HEAD = "#include <stdio.h>\nunsigned A[40][40], B[40][40];\n"
LOOPS = "for (int i = 0; i < n; i++) for (int j = 0; j < 30; j++)"
BUMP = f"{LOOPS} A[j][i] += B[j][i];"
# With `@` for the function's name: what stands before it, its body, and whether its kernel is outside.
CASES = {
    "exits": ("", f"{LOOPS} {{ if (A[j][i] == 77) goto out; if (A[j][i] == 5u + n) return j; B[j][i]++; }} return 1; out: return 2;", True),
    "live scalars": ("", "unsigned s = 3; int i; for (i = 0; i < n; i++) for (int j = 0; j < 30; j++) s += A[j][i]; return s + i;", True),
    "unset scalars": ("", f"unsigned k, last; if (n > 3) k = 7; {LOOPS} if (n > 3) A[j][i] += k, last = B[j][i]; return n > 3 ? last : 0;", True),
    "scalar behind a pointer": ("", f"unsigned s = 1, *p = &s; {LOOPS} s += A[j][i]; return *p;", True),
    "static and local arrays": ("", f"static unsigned S[40][40]; unsigned L[40][n + 1]; {LOOPS} L[j][i] = S[j][i] += A[j][i]; return n ? L[7][n - 1] : 0;", True),
    "row length since changed": ("", f"int w = 40; unsigned (*P)[w] = A; w = 3; {LOOPS} P[j][i] += w; return 0;", True),
    "local typedef and enum": ("", f"typedef unsigned char cell; enum {{ UP = 3 }}; {LOOPS} A[j][i] = (cell)(A[j][i] * UP); return 0;", True),
    "local macro": ("#define @_STEP 1\n", f"\n#undef @_STEP\n#define @_STEP 5\n{LOOPS} A[j][i] += @_STEP; return 0;", True),
    "struct": ("struct @_s { unsigned a, b[40]; };", f"struct @_s p[40] = {{{{1, {{2}}}}}}; {LOOPS} p[j].b[i] += A[j][i] + p[j].a; return p[0].b[0];", True),
    "local struct": ("", f"struct s {{ unsigned b[40]; }} p[40] = {{{{{{2}}}}}}; {LOOPS} p[j].b[i] += A[j][i]; return p[0].b[0];", False),
    "nameless struct": ("", f"static struct {{ unsigned b[40]; }} p[40]; {LOOPS} p[j].b[i] += A[j][i]; return p[0].b[0];", False),
    "register": ("", f"register unsigned s = 3; {LOOPS} s += A[j][i]; return s;", True),
    "unset register": ("", f"register unsigned s; if (n) s = 1; {LOOPS} s += A[j][i]; return n ? s : 0;", False),
    "static inline": ("static inline", f"{BUMP} return 0;", True),
    "inline": ("extern inline unsigned @(int); inline", f"{BUMP} return 0;", False),
    "attribute": ('__attribute__((section(".text.@")))', f"{BUMP} return 0;", False),
    "attribute of a prototype": ('unsigned @(int) __attribute__((section(".text.@")));', f"{BUMP} return 0;", False),
    "macro that is empty": ("#define @_API\n/* What it does. */\n@_API", f"{BUMP} return 0;", True),
    "head under an #if": ("#ifdef OTHER\nstatic\n#endif\n", f"{BUMP} return 0;", False),
    "nest under an #if": ("#ifndef OTHER\nunsigned @_C[40][40];\n#endif\n", f"\n#ifndef OTHER\n{LOOPS} A[j][i] += ++@_C[j][i];\n#endif\nreturn n;", True),
    "pragma on the function": ("#pragma omp declare simd\n", f"{BUMP} return 0;", False),
    "parallel region": ("", f"unsigned s = 0;\n#pragma omp parallel num_threads(2) default(none) shared(A, s) firstprivate(n)\n#pragma omp critical\n{{ {LOOPS} s += A[j][i]; }}\nreturn s;", True),
}  # fmt: skip
NAMES = {name: f"f{at}" for at, name in enumerate(CASES)}
MAIN = """int main(void) {
  static unsigned (*const all[])(int) = {%s};
  for (unsigned at = 0; at < sizeof all / sizeof *all; at++)
    for (int n = 0; n < 40; n += 3) {
      for (int x = 0; x < 1600; x++) A[x / 40][x %% 40] = x * x %% 211, B[x %% 40][x / 40] = x;
      unsigned sum = all[at](n);
      for (int x = 0; x < 1600; x++) sum = sum * 31 + A[x / 40][x %% 40] + B[x / 40][x %% 40];
      printf("%%u %%u\\n", at, sum);
    }
}
"""


def program():
    texts = (
        f"{before} unsigned @(int n) {{ {body} }}\n".replace("@", NAMES[name])
        for name, (before, body, _) in CASES.items()
    )
    return HEAD + "".join(texts) + MAIN % ", ".join(NAMES.values())


def test_kernels_stand_outside_where_they_can_and_compute_the_same():
    source = program()
    read = polyloop.read("cases.c", source=source)
    result = read.optimize("unroll(j,2)")
    code = result.to_c()
    assert [nest.function for nest in result.nests if nest.changed] == list(NAMES.values())
    outside = set(re.findall(r"POLYLOOP_KERNEL \w+ polyloop_kernel_(\w+)", code))
    assert {name: own in outside for name, own in NAMES.items()} == {n: c[2] for n, c in CASES.items()}  # fmt: skip
    assert code.count("#define POLYLOOP_TYPE") == 1
    assert "/* What it does. */\nf17_API unsigned f17(" in code
    quiet = "-fopenmp", "-Wno-maybe-uninitialized", "-Wno-misleading-indentation"
    for flags in ((*STRICT, *quiet), ("-O2", "-DOTHER", *quiet)):
        assert output_of(code, *flags) == output_of(source, *flags)


def test_the_output_only_adds_to_the_file():
    source = program()
    added = r"(?s)(?<!\{ )/\* polyloop: begin \*/.*?/\* polyloop: end \*/\n\n"
    rest = iter(
        re.sub(added, "", polyloop.read("a.c", source=source).optimize("unroll(j,2)").to_c())
    )
    assert all(letter in rest for letter in source)


def promised(body, passes, signature="void f(int n, int *p, int *q, int *r)"):
    code = nest_of(body, signature).apply(passes).to_c()
    return "".join(re.findall(r"\*__restrict (\w+)", code))


def test_a_pointer_is_restrict_only_if_no_overlap_is_left():
    square = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
    assert promised(f"{square} p[j * n + i] = q[j * n + i];", "interchange(i,j)") == "pq"
    # The guard tests no overlap for code in the source's order, and none can bound `q`.
    assert promised(f"{square} p[j * n + i] = q[j * n + i];", "widen") == ""
    assert promised(f"{square} p[j] += q[r[r[j]]];", "unroll(j,2)") == ""
    # A scan of `r` bounds `q`.
    assert promised(f"{square} p[j] += q[r[j]];", "unroll(j,2)") == "pqr"
    assert promised(f"q = p + 1; {square} p[j] += q[j];", "unroll(j,2)") == ""


def test_a_build_with_another_struct_of_the_same_fields_gets_the_original():
    source = f"""{HEAD}struct narrow {{ unsigned a, b[40]; }};
struct wide {{ unsigned a, gap, b[40]; }};
#ifndef SORT
#define SORT narrow
#endif
void f(int n, struct SORT *p) {{ {LOOPS} p[j].b[i] += i + j; }}
int main(void) {{ static struct SORT p[40]; f(9, p); printf("%u\\n", p[7].b[5]); }}"""
    code = polyloop.read("a.c", source=source).optimize("interchange(i,j)").to_c()
    assert "struct narrow *" in code
    assert output_of(code) == output_of(code, "-DSORT=wide") == "12\n"


def test_a_variable_that_threads_share_is_stored_only_where_the_source_stores_it():
    body = f"int found = 0;\n#pragma omp parallel\n{{ {LOOPS} if (A[j][i] == 7) found = 1; }} V[0] = found;"
    code = nest_of(body).apply("unroll(j,2)").to_c()
    assert "found_at[0] = 1;" in code and "found_copy" not in code and "= found_at" not in code


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_each_target_and_each_build_has_its_prelude():
    def function(name):
        return f"void {name}(int n) {{ {LOOPS} A[j][i] += B[j][i]; }}\n"

    source = f"""{HEAD}#ifndef OTHER\n{function("f")}#endif\n{function("g")}#pragma GCC push_options
#pragma GCC target("avx2")\n{function("h")}#pragma GCC pop_options\n{function("k")}"""
    result = polyloop.read("a.c", ["--target=x86_64-linux-gnu"], source=source)
    code = result.optimize("interchange(i,j),vectorize(i)").to_c()
    assert code.count("#define POLYLOOP_VECTOR") == 3
    assert code.index("#define POLYLOOP_VECTOR") < code.index("#ifndef OTHER")
    command = ["gcc", "-E", "-Werror", "-DOTHER", "-xc", "-"]
    expanded = subprocess.run(command, input=code, capture_output=True, text=True, check=True)
    assert not re.search(r"\bPOLYLOOP_", expanded.stdout)


def test_an_output_is_optimized_further_and_verified_through_its_callers():
    source = f"{HEAD}void f(int n) {{ {BUMP} }}\nvoid g(int n) {{ {BUMP} }}\n"
    once = polyloop.read("a.c", source=source).optimize("interchange(i,j)", function="f").program()
    twice = once.optimize("interchange(i,j)", function="g")
    assert output_of(twice.to_c() + "int main(void) { f(3), g(4); }\n", *STRICT) == ""
    assert once.verify(twice.program())
    broken = twice.to_c().replace("i < n; i++)\n", "i < n - 1; i++)\n", 1)
    assert once.verify(polyloop.read("b.c", source=broken)).outcome == "different"


def test_a_remainder_that_a_constant_argument_rules_out_draws_no_warning():
    body = "enum { W = 32 }; for (int i = 0; i < n; i++) for (int j = 0; j < W; j++) A[i][j] += B[i][j];"
    code = nest_of(body, "void f(int n)").apply("vectorize(j)").to_c()
    assert output_of(code + "int main(void) { f(3); }", *STRICT, "-O2", "-fno-sanitize=all") == ""
