"""Structs by value, and helpers that are given the address of a variable."""

import pytest
from running import STRICT, output_of
from snippets import nest_of, program_of, same_output

import polyloop

HEAD = """#include <stdio.h>
typedef struct { float x, y, z; } vec;
typedef struct { int r, c; } point;
typedef struct { vec at; float weights[2]; const float *row; } body;
vec P[9][9], Q[9][9];
body bodies[9];
float A[12][12], B[12][12];
static inline vec sub(vec a, vec b) { return (vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline vec add(vec a, vec b) { vec r = {a.x + b.x, a.y + b.y, a.z + b.z}; return r; }
static inline vec scale(vec a, float s) { a.x *= s; a.y *= s; a.z *= s; return a; }
static inline vec turn(vec a) { return (vec){.y = a.x, a.y, .x = a.z}; }
static inline float dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline vec least(vec a, vec b) { if (a.x < b.x) return a; return b; }
static inline void halve(vec *v) { *v = scale(*v, 0.5f); }
static inline vec spoil(vec a, vec *p) { p->x = 7; return a; }
static inline point below(point p) { p.r++; return p; }
static inline float weigh(body b, int k) { b.weights[0] += 1; return b.weights[k] * b.at.y; }
static inline void parts(float x, float *low, float *high) { *low = x - 1; *high = *low + x; }
static inline void both(float x, float *low, float *high) { parts(x, low, high); }
"""
MAIN = """int main(void) {
  for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) {
    P[i][j] = (vec){(float)((i * 7 + j) % 5), i / 3.f, j / 7.f}, A[i][j] = i - j / 3.f;
    bodies[i] = (body){P[i][j], {1.f * i, 2}, A[i]};
  }
  CALLS
  for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) printf("%a %a %a %a\\n", Q[i][j].x, Q[i][j].y, Q[i][j].z, B[i][j]);
}
"""
BODIES = [
    "vec d = sub(P[j][i], P[i][j]); Q[j][i] = add(Q[j][i], scale(d, dot(d, d)));",
    "vec v = P[j][i]; v = turn(v); v = turn(turn(v)); Q[j][i] = v;",
    "Q[j][i] = turn(Q[j][i]);",
    "vec a = P[j][i], b = Q[j][i], t = a; a = b; b = t; a.x += 1; Q[j][i] = sub(a, b);",
    "vec old = Q[j][i]; Q[j][i].x = 3; B[j][i] += old.x;",
    "Q[j][i] = i > j ? P[j][i] : least(P[i][j], (vec){.x = 2});",
    "vec v = P[j][i]; halve(&v); halve(&Q[j][i]); B[j][i] += v.y + sub(v, P[0][0]).z;",
    "vec v = spoil(Q[j][i], &Q[j][i]); B[j][i] += v.x;",
    "point p = below((point){j, i}); B[j][i] += A[p.r][p.c];",
    "body b = bodies[j]; b.at.y += i; B[j][i] += weigh(b, 1) + b.row[i];",
    "B[j][i] += weigh(bodies[j], i & 1);",
    "float low, high; both(A[j][i], &low, &high); B[j][i] += low * high;",
    "float one; parts(A[j][i], &one, &one); B[j][i] += one;",
]
LOOPS = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"


def test_structs_and_addresses_keep_their_values():
    code = "".join(f"void f{k}(int n) {{ {LOOPS} {{ {b} }} }}\n" for k, b in enumerate(BODIES))
    calls = "".join(f"f{k}(9);" for k in range(len(BODIES)))
    source = HEAD + code + MAIN.replace("CALLS", calls)
    program = polyloop.read("program.c", source=source)
    steps = [f"interchange(i@{n.line},j@{n.line})" for n in program.nests() if n.function != "main"]
    result = program.optimize(",".join(steps))
    assert sum(nest.changed for nest in result.nests) == len(BODIES)
    assert output_of(result.code, *STRICT) == output_of(source, *STRICT)


def test_the_fields_of_a_struct_have_closed_forms_and_its_copies_are_gone():
    nest = nest_of(f"{LOOPS} {{ point p = below((point){{j, i}}); A[j][i] = A[p.r][p.c]; }}", head=HEAD)  # fmt: skip
    assert len(nest.statements) == 1 and all(d.exact for d in nest.dependences())
    nest = nest_of(f"{LOOPS} B[j][i] = dot(sub(P[j][i], Q[j][i]), P[0][0]);", head=HEAD)
    assert len(nest.statements) <= 4


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("typedef union { int i; float f; } u; u U[9]; static u id(u a) { return a; }", "U[i] = id(U[0]);"),
        ("typedef struct {\n#ifdef B\nint b;\n#endif\nint a; } s;", "{ s v = {i}; B[0][i] = v.a; }"),
        ("", "Q[0][i] = (vec){.x = 1, .x = 2};"),
        ("", "bodies[i] = (body){1, 2, 3};"),
        ("struct node { struct node *next; } *list;", "*list->next = *list->next->next;"),
        ("", "if (P[0][i].x > 0) return turn(P[0][i]);"),
    ],
)  # fmt: skip
def test_what_cannot_go_by_fields_is_not_modelled(head, body):
    code = f"for (int i = 0; i < n; i++) {body}\nreturn P[0][0];"
    assert not nest_of(code, "vec f(int n)", f"{HEAD}{head}\n").modelled


SWAP = "static void swap(float **p, float **q) { float *t = *p; *p = *q; *q = t; %s }\n"
STEPS = """for (int t = 0; t < m; t++) {
  for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1] / 2;
  swap(&a, &b);
}"""


def test_buffers_that_a_helper_swaps_take_turns():
    source = f"""#include <stdio.h>\n{SWAP % ""}
float f(int n, int m, float *a, float *b) {{ {STEPS} return a[3] - b[4]; }}
float x[40] = {{1, 2, 3, 4}}, y[40];
int main(void) {{ for (int m = 0; m < 6; m++) printf("%a\\n", f(30, m, x, m == 4 ? x : y)); }}"""
    same_output(source, "time-tile(t,4,8)")


@pytest.mark.parametrize(
    ("head", "before", "more"),
    [
        ("float **kept;", "kept = &a;", ""),
        ("float **kept;", "", "kept = p;"),
        ("#ifndef LOG\n#define LOG(p)\n#endif", "", "LOG(p);"),
        ("", "swap(&a, &b);", ""),
    ],
)
def test_a_variable_whose_address_may_be_kept_still_escapes(head, before, more):
    signature = "void f(int n, int m, float *a, float *b)"
    program = program_of(before + STEPS, signature, f"{head}\n{SWAP % more}")
    assert "a" in {symbol.name for symbol in program._tree.functions[-1].escaping}


def test_a_pointer_that_a_helper_sets_is_not_taken_for_new_memory():
    head = "#include <stdlib.h>\nstatic void point_to(float **p, float *x) { *p = x; }\n"
    body = "float *b = malloc(99); for (int t = 0; t < m; t++) point_to(&b, a);"
    body += "for (int i = 0; i < n; i++) b[i] = a[i + 1];"
    *_, nest = program_of(body, "void f(int n, int m, float *a)", head).nests("f")
    assert not nest._source.around.function.fresh


SIM = f"""#include <stdio.h>
typedef struct {{ int n; float *now, *next; }} sim;
{SWAP % ""}static void sweep(int n, const float *a, float *b) {{
  for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1] / 2;
}}
"""
TIME = "for (int t = 0; t < m; t++) { sweep(%s, %s, %s); swap(&%s, &%s); }"


def test_pointers_in_structs_and_arrays_take_turns():
    def steps(size, now, then):
        return TIME % (size, now, then, now, then)

    source = f"""{SIM}
float f(int m, sim *s) {{ int n = s->n; {steps("n", "s->now", "s->next")} return s->now[3]; }}
float g(int m, sim s) {{ {steps("s.n", "s.now", "s.next")} return s.now[3]; }}
float h(int m, sim *s) {{ float *two[2]; two[0] = s->now; two[1] = s->next; {steps(30, "two[0]", "two[1]")} return two[0][3]; }}
float x[40] = {{1, 2, 3, 4}}, y[40];
int main(void) {{
  for (int m = 0; m < 6; m++) {{
    sim s = {{30, x, m == 4 ? x + 1 : y}};
    printf("%a ", f(m, &s)); printf("%a ", g(m, s)); printf("%a %d\\n", h(m, &s), s.now == x);
  }}
}}"""
    result = polyloop.read("p.c", source=source).optimize("time-tile(t,4,8)")
    assert [nest.function for nest in result.nests if nest.changed] == ["f", "g", "h"]
    assert output_of(result.code, *STRICT) == output_of(source, *STRICT)


@pytest.mark.parametrize(
    ("before", "size"),
    [
        ("", "s->n"),  # With no steps, `s` may be null.
        ("int n = s->n;", "n + other->n"),
        ("int n = s->n;", "n + s[1].n"),
    ],
)
def test_a_struct_that_may_be_absent_or_have_another_name_stays_in_memory(before, size):
    body = before + TIME % (size, *("s->now", "s->next") * 2)
    program = program_of(body, "void f(int m, sim *s, sim *other)", SIM)
    assert not program.nests("f")[0].modelled
