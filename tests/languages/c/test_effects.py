"""What code outside a nest, or out of sight in it, can do to it. `faults/` has one of each kind."""

import pytest
from running import output_of
from snippets import GLOBALS, directions, nest_of, program_of

import polyloop

COLUMNS = "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++)"
OFF, ON = "\n#pragma STDC FP_CONTRACT OFF\n", "\n#pragma STDC FP_CONTRACT ON\n"


@pytest.mark.parametrize(
    "helpers",
    [
        'int h(int x) { _Pragma("omp flush") return x; }',
        '#define WAIT _Pragma("omp barrier")\nint h(int x) { WAIT return x; }',
        "int g(int x) {\n#pragma omp barrier\nreturn x; } int h(int x) { return g(x); }",
        "__attribute__((const)) int h(int x) {\n#pragma omp barrier\nreturn x; }",
        "__attribute__((pure)) int h(int x) {\n#pragma omp taskwait\nreturn x; }",
        "int h(int x) {\n#pragma clang fp contract(off)\nreturn x * 0.1 + 3; }",
        "int h(int x) {\n#pragma of another compiler\nreturn x; }",
    ],
)
@pytest.mark.parametrize("whole_program", [False, True])
def test_a_call_to_a_function_with_a_pragma_keeps_its_order(helpers, whole_program):
    body, head = f"{COLUMNS} A[i][j] = h(i);", f"{GLOBALS}{helpers}\n"
    nest = nest_of(body, head=head, whole_program=whole_program)
    if nest.modelled:
        # The call stays a call, so the pragma still governs it.
        assert whole_program and "contract" in helpers and "h(i)" in nest.apply("tile(j,4)").to_c()
    else:
        assert "calls `h`" in nest.reason


@pytest.mark.parametrize("before, between", [(OFF, ON), ("", OFF), (OFF, "")])
def test_a_formula_is_written_out_only_under_its_own_pragmas(before, between):
    head = f"double X[99], Y[99];{before}double h(double x) {{ return x * x - 1.75; }}{between}\n"
    head += f"double g(int i) {{ return X[i] * X[i] - 1; }}{between}\n"
    pure = nest_of("for (int i = 0; i < n; i++) Y[i] = h(X[i]);", head=head)
    inlined = nest_of("for (int i = 0; i < n; i++) Y[i] = g(i);", head=head)
    assert inlined.modelled == (not between)
    assert ("1.75" in pure.apply("vectorize(i)").to_c().partition("polyloop: begin")[2]) == (
        not between
    )


def prints_the_same(functions, head, passes, calls):
    """Each function `f0`, `f1`, ... is rewritten, and then run once for each of the `calls`."""
    source = "#include <stdio.h>\n#include <stdlib.h>\n" + GLOBALS + head
    source += "".join(
        f"void f{at}(int n, int m) {{\n{body}\n}}\n" for at, body in enumerate(functions)
    )
    runs = "".join(f"f{at}({call}); show();" for at in range(len(functions)) for call in calls)
    source += f"""void show(void) {{
  unsigned sum = 0;
  for (int x = 0; x < 1600; x++) sum = sum * 31 + A[x / 40][x % 40], B[x / 40][x % 40] = x * x;
  printf("%u\\n", sum);
}}
int main(void) {{ show(); {runs} }}"""
    result = polyloop.read("program.c", source=source).optimize(passes)
    assert len({nest.function for nest in result.nests if nest.changed}) == len(functions)
    flags = "-fno-sanitize=all", "-w"
    assert output_of(result.code, *flags) == output_of(source, *flags)


def test_a_constant_is_forgotten_wherever_control_can_enter():
    nest = "for (; m < n; m++) for (int i = 0; i < n; i++) A[i][m] += 1;"
    entries = [
        "switch (n) { case 9: if (V[0] < 9) { m = 0; default: ; NEST } }",
        "switch (n) { case 9: m = 0; case 10 ... 20: ; NEST }",
        "switch (n) { case 9: m = 0; { case 12: V[0]++; } NEST }",
        "switch (n) { case 9: m = 0; while (V[1]) { case 12: V[1] = 0; } NEST }",
        "switch (n) { case 9: do { m = 0; case 12: ; } while (0); NEST }",
        "if (n > 9) goto in; m = 0; { in: V[0]++; } NEST",
        "if (n > 9) goto in; m = 0; if (V[2]) { static int s; s++; in: ; } NEST",
    ]
    functions = [entry.replace("NEST", nest) for entry in entries]
    prints_the_same(functions, "", "interchange(m,i)", ["9, 3", "12, 3"])


@pytest.mark.parametrize("jump", ["void *to = &&in; if (m) goto *to;", 'asm goto("" :::: in);'])
def test_a_loop_with_a_label_that_anything_outside_names_is_left_alone(jump):
    nest = nest_of(f"int i = 3; {jump} for (i = 0; i < n; i++) {{ V[i] = 1; in: W[i] = 2; }}")
    assert "reached from outside" in nest.reason


def test_operands_and_callees_see_the_values_that_they_saw():
    head = """int i, j, step; unsigned t, *row; struct { int at; } cursor;
#define TWICE(x) ({ t = (x); t + t; })
#define STAGED(x) ({ V[0] = (x); V[0] * 3; })
static unsigned here(void) { return B[i][j]; }
static unsigned through(void) { return here() + 1; }
static unsigned ahead(int by) { return B[i][j + by]; }
static unsigned in_row(int at) { return row[at]; }
static unsigned stepped(unsigned x) { return x + step; }
static int is_above(void) { return i < j; }
"""
    bodies = [
        "A[i][j] = TWICE(B[i][j]) * 5 - TWICE(B[j][i]);",
        "A[i][j] = ({ t = B[i][j]; t; }) * 7 + ({ t = 3; t + 1; });",
        "A[i][j] = ({ step = i; step; }) * 7 + ({ step = j; step; });",
        "A[i][j] = STAGED(B[i][j]) - STAGED(7);",
        "A[i][j] = ({ t = i; t++; }) * 9 + ({ t = j; ++t; });",
        "A[i][j] = 3 * through();",
        "{ unsigned own = ahead(1) + 1; A[i][j] = own; }",
        "{ row = B[i]; A[i][j] = 1 + in_row(j); }",
        "{ step = i + 2 * j; A[i][j] = stepped(B[i][j]); }",
        "if (is_above() && B[i][j] % 3) A[i][j] = 5;",
    ]
    functions = [f"for (j = 0; j < n; j++) for (i = 0; i < n; i++) {body}" for body in bodies]
    prints_the_same(functions, head, "unroll(i,2)", ["9, 0"])


@pytest.mark.parametrize(
    "before, after, shrinks",
    [
        ("unsigned *t; t = malloc(800);", "free(t);", True),
        ("unsigned *t; if (!(t = malloc(200 * sizeof *t))) return;", "free(t); t = 0;", True),
        ("unsigned *t; if ((t = calloc(200, 4)) == NULL) return;", "if (t) free(t);", True),
        ("unsigned t[n + 1];", "V[0] = sizeof t;", True),
        ("unsigned *t; kept = t = malloc(800);", "", False),
        ("unsigned *t, *u = t = malloc(800);", "V[0] = u[0];", False),
        ("unsigned *t; keep(t = malloc(800));", "", False),
        ("unsigned *t; kept = (V[0]++, t = malloc(800));", "", False),
        ("unsigned *t; kept = ({ t = malloc(800); });", "", False),
        ("unsigned *t; kept = m ? (t = malloc(800)) : (t = calloc(200, 4));", "", False),
        ("unsigned *t; V[0] = (unsigned long)(t = malloc(800));", "", False),
        ("unsigned *t; unsigned *all[] = {t = malloc(800)};", "keep(all);", False),
        ("unsigned *t; (t = malloc(800))[0] = 1;", "", False),
        ("unsigned t[200] __attribute__((cleanup(keep)));", "", False),
        ("unsigned t[200];", "V[0] = sizeof(char[t[0]]);", False),
    ],
)
def test_a_buffer_shrinks_only_if_no_copy_of_its_address_can_be_seen(before, after, shrinks):
    head = f"#include <stdlib.h>\n{GLOBALS}unsigned *kept; void keep(void *);\n"
    body = f"{before} for (int i = 0; i < n; i++) {{ t[i] = V[i] * 3; W[i] = t[i]; }} {after}"
    nest = nest_of(body, head=head)
    if shrinks:
        assert nest.apply("shrink(t)").changed
    else:
        with pytest.raises(polyloop.Unknown, match="may be used outside"):
            nest.apply("shrink(t)")


@pytest.mark.parametrize("no_alias", [False, True])
@pytest.mark.parametrize(
    "before, store, load, distances",
    [
        ("", "((char *)a)[4 * i + 5]", "a[i]", {(1,)}),
        ("", "((short *)(void *)a)[2 * i + 4]", "((char *)a)[4 * i + 1]", {(2,)}),
        ("", "((char *)V)[4 * i + 15]", "V[i]", {(3,)}),
        ("", "((int *)a)[i + 1]", "a[i]", {(1,)}),
        ("char *bytes = (char *)a;", "bytes[4 * i + 7]", "a[i]", {(1,)}),
        ("", "((char *)a)[4 * i + 3]", "a[i]", {(0,)}),
        ("", "((char *)A)[4 * i + 4]", "A[0][i]", None),
        ("unsigned x = 0;", "((char *)&x)[i % 4]", "x", None),
    ],
)
def test_one_array_at_two_widths_is_one_array(before, store, load, distances, no_alias):
    body = f"{before} for (int i = 0; i < n; i++) {{ {store} = 9; W[i] = {load}; }}"
    nest = nest_of(body, "void f(int n, unsigned *restrict a)", no_alias=no_alias)
    flows = [d for d in nest.dependences() if d.kind == "flow"]
    if distances:
        assert {tuple(d.distance) for d in flows} == distances
    else:
        assert any(vector != ("=",) for d in flows for vector in map(tuple, d.directions))


@pytest.mark.parametrize(
    "before, is_tested",
    [
        ("char *b = (char *)(a + m);", True),
        ("char *b = (char *)&a[1];", True),
        ("void *any = m ? a : c; char *b = any;", True),
        ("char *b = (char *)((unsigned long)a & ~63ul);", True),
        ("char *b = (char *)c;", False),
    ],
)
def test_no_alias_does_not_cover_a_pointer_that_may_be_another_view(before, is_tested):
    body = f"{before} for (int i = 0; i < n; i++) {{ b[4 * i + 4] = 9; W[i] = a[i]; }}"
    nest = nest_of(body, "void f(int n, int m, unsigned *a, unsigned *c)", no_alias=True)
    assert any("overlap" in text for text in map(str, nest.assumptions)) == is_tested


@pytest.mark.parametrize(
    "helpers",
    [
        "unsigned g; unsigned get(void) { return g; } int put(void) { return g++; }",
        "unsigned g[4]; unsigned get(void) { return g[1]; } int put(void) { return g[1]++; }",
        "unsigned g; unsigned get(void) { return g; } int inner(void) { return g++; }"
        "int put(void) { return 1 + inner(); }",
        "unsigned g[4][4]; unsigned get(void) { return g[1][2]; }"
        "int inner(void) { return g[1][2]++; } int put(void) { return 1 + inner(); }",
    ],
)
def test_a_summary_meets_the_globals_that_only_an_inlined_helper_names(helpers):
    body = "for (int i = 0; i < n; i++) { V[i] = 2 * put(); W[i] = get(); }"
    nest = nest_of(body, head=f"{GLOBALS}{helpers}\n", whole_program=True)
    assert "<" in directions(nest)["anti", "g"]
    with pytest.raises(polyloop.Illegal):
        nest.apply("distribute(i)")


def test_an_array_in_a_struct_is_packed():
    head = "struct { int n; struct { unsigned X[40][40]; } in; } g; struct s { unsigned X[40][40]; };\n"
    fill = "for (int x = 0; x < 1600; x++) {0}.X[x / 40][x % 40] = x * 7;"
    nest = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i][j] += {0}.X[j][i];"
    for place, name, before in ("g.in", "g_in_X", ""), ("own", "own_X", "struct s own;"):
        body = before + (fill + "\n" + nest).format(place)
        prints_the_same([body], head, f"pack({name},j)", ["9, 0"])


def test_each_of_several_neighbours_is_planned_after_one_is_split():
    stage = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {};\n"
    lines = "X[i][j] = j ? Y[i][j - 1] : 0", "Y[i][j] = j < m - 1 ? X[i][j + 1] : 1", "Z[j][i] += 1"
    body = f"#pragma scop\n{''.join(map(stage.format, lines))}#pragma endscop"
    program = program_of(body, head="double X[900][900], Y[900][900], Z[900][900];\n")
    recipe = program.optimize(sizes={"n": 900, "m": 900}).recipe
    assert "split(" in recipe and ("interchange(" in recipe or "permute(" in recipe), recipe
