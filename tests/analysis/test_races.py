"""Whether the dependences bear out OpenMP's pragmas."""

import json
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner
from generated.race_verdicts import outcome
from snippets import nest_of, program_of

import polyloop
from polyloop.cli.main import cli

HEAD = """#include <omp.h>
unsigned A[40][40], B[40][40], V[200], W[200], own;
#pragma omp threadprivate(own)
"""
LOOP = "for (int i = 0; i < n; i++)"
SQUARE = f"{LOOP} for (int j = 0; j < m; j++)"


def verdicts(pragma, code):
    nest = nest_of(f"unsigned t = 0; int k;\n#pragma omp {pragma}\n{code}", head=HEAD)
    return {race.array + "?" * bool(race.doubt) for race in nest.races()}


@pytest.mark.parametrize(
    ("pragma", "code", "expected"),
    [
        ("parallel for", f"{LOOP} V[i] = W[i + 1];", set()),
        ("parallel for", f"{LOOP} V[i] = V[i + 1];", {"V"}),
        ("parallel for", f"{LOOP} V[W[i]] = 1;", {"V?"}),
        ("parallel for", f"{LOOP} {{ t = W[i]; V[i] = t; }}", {"t"}),
        ("parallel for private(t)", f"{LOOP} {{ t = W[i]; V[i] = t; }}", set()),
        ("parallel for lastprivate(t)", f"{LOOP} {{ t = W[i]; V[i] = t; }}", set()),
        ("parallel for", f"{LOOP} {{ own = W[i]; V[i] = own; }}", set()),
        ("parallel for", f"{LOOP} {{ unsigned r[2] = {{W[i]}}; V[i] = r[0] + r[1]; }}", set()),
        ("parallel for", f"{LOOP} t += W[i];", {"t"}),
        ("parallel for reduction(+ : t)", f"{LOOP} t += W[i];", set()),
        ("parallel for", f"{LOOP} for (k = 0; k < m; k++) A[i][k] = 1;", {"k"}),
        ("parallel for private(k)", f"{LOOP} for (k = 0; k < m; k++) A[i][k] = 1;", set()),
        ("parallel for", f"{SQUARE} A[i][j + 1] = A[i][j];", set()),
        ("parallel for collapse(2)", f"{SQUARE} A[i][j + 1] = A[i][j];", {"A"}),
        ("simd safelen(4)", f"{LOOP} V[i + 4] = V[i];", set()),
        ("simd safelen(5)", f"{LOOP} V[i + 4] = V[i];", {"V"}),
        ("parallel for schedule(static, 2)", f"{LOOP} V[i / 2] += W[i];", set()),
        ("parallel for schedule(static, 3)", f"{LOOP} V[i / 2] += W[i];", {"V"}),
        ("parallel for", f"{LOOP} {{\n#pragma omp atomic\nV[0] += W[i]; }}", set()),
        ("parallel for", f"{LOOP} {{\n#pragma omp atomic\nV[0] += 1; W[i] = V[0]; }}", {"V"}),
        ("parallel for", f"{LOOP} {{\n#pragma omp critical\nif (W[i] > t) t = W[i]; }}", set()),
        (
            "parallel for",
            f"{LOOP} {{\n#pragma omp critical(a)\nt++;\n#pragma omp critical(b)\nt++; }}",
            {"t"},
        ),
        ("parallel for ordered", f"{LOOP} {{\n#pragma omp ordered\nV[i + 1] = V[i]; }}", set()),
        ("parallel for", f"{LOOP} V[omp_get_thread_num()] += W[i];", set()),
    ],
)
def test_what_no_clause_covers_is_a_race(pragma, code, expected):
    assert verdicts(pragma, code) == expected


@pytest.mark.parametrize(("clause", "expected"), [("", set()), ("nowait", {"V"})])
def test_without_a_barrier_a_thread_may_run_ahead(clause, expected):
    code = f"""for (int s = 0; s < m; s++) {{
#pragma omp for {clause}
{LOOP} V[i] = s;
#pragma omp for
{LOOP} W[i] = V[i + 1];
}}"""
    assert verdicts("parallel", code) == expected


def test_a_loop_in_a_parallel_region_is_an_ordinary_one():
    nest = nest_of(f"#pragma omp parallel\n{{ {SQUARE} A[j][i] += 1; }}")
    assert not nest.pragmas and nest.interchange("i", "j").order == ["j", "i"]


@pytest.mark.parametrize("pragma", ["taskloop", "target teams loop", "parallel for ordered(1)"])
def test_an_unknown_construct_is_refused_by_name(pragma):
    [nest] = program_of(f"#pragma omp {pragma}\n{LOOP} V[i] = 1;").nests()
    assert f"#pragma omp {pragma.split()[0]}" in nest.reason


def test_json_tells_a_race_from_none_and_from_doubt(tmp_path):
    bodies = "V[i] = 1;", "V[i + 1] = V[i];", "V[W[i]] = 1;"
    loops = "".join(f"#pragma omp parallel for\n{LOOP} {body}\n" for body in bodies)
    (tmp_path / "f.c").write_text(f"int V[99], W[99];\nvoid f(int n) {{\n{loops}}}\n")
    result = CliRunner().invoke(cli, ["deps", str(tmp_path / "f.c"), "--json"])
    clean, racing, unknown = (nest["races"] for nest in json.loads(result.stdout)["nests"])
    assert (clean, unknown) == ([], None)
    assert [(race["loop"], race["array"]) for race in racing] == [("i", "V")]
    assert "(i=0) writes V[1]" in racing[0]["witness"]


def answer(program):
    """The racing arrays of all nests, with `?` for a doubt. A bare `?` is about the whole."""
    nests = [nest for nest in program.nests() if nest.threaded]
    assert nests
    rows = (race for nest in nests if nest.modelled for race in nest.races())
    found = {race.array + "?" * bool(race.doubt) for race in rows}
    return " ".join(sorted(found | {"?" for nest in nests if not nest.modelled}))


SAMPLES = {
    "by-a-namesake": "total",
    "by-an-inner-clause": "j",
    "by-another-build": "total",
    "firstprivate-index": "a",
    "in-a-table-of-pointers": "rows",
    "linear-step": "a",
    "nowait-sibling": "b",
    "order-concurrent": "a",
    "ordered-simd": "a",
    "region-without-work-sharing": "b block? work?",
    "simd-forward-false-alarm": "",
    "under-guided-chunks": "A",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_verdict_that_was_once_wrong(name):
    path = Path(__file__).parent / "races" / f"{name}.c"
    assert answer(polyloop.read(path, ["-fopenmp"])) == SAMPLES[name]


FOR, ME = "@parallel for", "omp_get_thread_num()"
COUNT = "static int count; static void tick(void) { count++; }"
# The text before `|||` stands at file scope. `@` starts a pragma, which `$` ends.
CASES = {
    # Clauses belong to declarations, and to their own construct.
    "a namesake in an inner block": (f"int t; {{ static int u; }} {FOR} private(t) $ {LOOP} {{ t = i; V[i] = t; }}", ""),
    "a clause on the hidden variable": (f"int g; ||| int *p = &g; {{ int g; {FOR} private(g) $ {LOOP} {{ g = i; *p = g; }} }}", "p"),
    "a callee that names the private global": (f"{COUNT} ||| {FOR} private(count) $ {LOOP} tick();", "?"),
    "a private global as an argument": (f"int g; static void put(int i, int x) {{ V[i] = x; }} ||| {FOR} private(g) $ {LOOP} {{ g = i; put(i, g); }}", ""),
    "the clause of an earlier loop": (f"int t; @parallel $ {{ @for private(t) $ {LOOP} t = i; @for $ {LOOP} {{ t = i; V[i] = t; }} }}", "t"),
    "a reduction of an inner simd loop": (f"int t = 0; {FOR} $ {LOOP} @simd reduction(+ : t) $ for (int j = 0; j < m; j++) t += A[i][j];", "t"),
    "a local named like a threadprivate": (f"unsigned own; {FOR} $ {LOOP} own = i;", "own"),
    "a list from a macro": (f"#define MINE t, u\n||| int t, u; {FOR} private(MINE) $ {LOOP} {{ t = u = i; V[i] = t + u; }}", ""),
    "a private pointer to shared cells": (f"unsigned *p = V; {FOR} firstprivate(p) $ {LOOP} p[0] += i;", "p"),
    "a pointer in a private struct": (f"struct s {{ unsigned *p; }}; ||| struct s q = {{V}}; {FOR} firstprivate(q) $ {LOOP} q.p[0] = i;", "q.p"),
    "a table that is set through a copy": (f"unsigned **rows; ||| unsigned **t = rows; t[0] = t[1]; {FOR} $ {LOOP} rows[i][0] += 1;", "?"),
    "the address of a cell": (f"unsigned *from, *other; ||| unsigned *to = m ? &from[m] : other; {FOR} $ {LOOP} to[i] = from[i];", "?"),
    "a table that is set in each thread": (f"unsigned *r[2]; {FOR} private(r) $ {LOOP} {{ r[0] = V; r[0][0] = i; }}", "?"),
    "rows that the function joins": (f"unsigned *r[2] = {{V, V}}; {FOR} $ for (int i = 0; i < 2; i++) r[i][0] = i;", "?"),
    "rows that a loop joins": (f"unsigned **r; ||| {LOOP} r[i] = V + i; {FOR} $ {SQUARE} r[i][j] = i;", "?"),
    "rows from elsewhere": (f"unsigned **r; ||| {FOR} $ {SQUARE} r[i][j] = i;", ""),
    "a pointer to the sum": (f"int t = 0, *p = &t; {FOR} reduction(+ : t) $ {LOOP} t += *p;", "?"),
    "a pointer that may be the array": (f"unsigned *p = W; if (m) p = V; {FOR} $ {LOOP} V[i] = p[i + 1];", "?"),
    "pointers from a struct": (f"struct {{ unsigned *a, *b; }} *s; ||| unsigned *a = s->a, *b = s->b; {FOR} $ {LOOP} a[i] = b[i + 1];", ""),
    "a threadprivate pointer": (f"unsigned *p;\n#pragma omp threadprivate(p)\n||| {FOR} $ {LOOP} p[0] = i;", "?"),
    "a reduced section": (f"unsigned *p = V; {FOR} reduction(+ : p[:4]) $ {LOOP} p[i % 4] += W[i];", ""),
    "past a reduced section": (f"{FOR} reduction(+ : V[0:4]) $ {LOOP} V[9] += W[i];", "?"),
    # Each thread runs on its own.
    "a walking pointer": (f"unsigned *p = V; {FOR} firstprivate(p) $ {LOOP} *p++ = i;", "?"),
    "a counter of the region": (f"@parallel $ {{ int k = 0; @for $ {LOOP} V[k++] = i; }}", "V"),
    "a threadprivate index": (f"{FOR} $ {LOOP} V[i + own] = i;", "V?"),
    "a value that only one thread gets": (f"@parallel $ {{ int k = 0; @single $ k = 1; @for $ {LOOP} V[i + k] = i; }}", "V?"),
    "linear": (f"int k = 0; {FOR} linear(k : 2) $ {LOOP} {{ V[k] = V[k + 1]; k += 2; }}", ""),
    "linear by another step": (f"int k = 0; {FOR} linear(k : 2) $ {LOOP} V[k++] = i;", "?"),
    "a row for each thread": (f"@parallel $ {{ int me = {ME}; for (int j = 0; j < 9; j++) A[me][j] = j; }}", ""),
    "a neighbour's row": (f"@parallel $ {{ int me = {ME}; for (int j = 0; j < 9; j++) A[me][j] = A[me + 1][j]; }}", "A"),
    "the same after a barrier": (f"@parallel $ {{ int me = {ME}; V[me] = 1; @barrier $ for (int j = 0; j < 9; j++) A[me][j] = V[me + 1]; }}", ""),
    "a barrier in one arm": (f"@parallel $ {{ @for nowait $ {LOOP} V[i] = 1; if (m) {{ @barrier $ }} @for $ {LOOP} W[i] = V[i + 1]; }}", "V"),
    "a barrier that data decides": (f"@parallel $ {{ @for nowait $ {LOOP} V[i] = 1; if (A[0][0] * 0.5 > B[m][0]++) {{ @barrier $ }} @for $ {LOOP} W[i] = V[i + 1]; }}", "B V?"),
    "a barrier in a callee": (f"static void wait(void) {{\n#pragma omp barrier\n}} ||| @parallel $ {{ @for nowait $ {LOOP} V[i] = 1; wait(); @for $ {LOOP} W[i] = V[i + 1]; }}", "?"),
    "until it converges": (f"double e = 1; @parallel $ while (e > 0.1) {{ @for $ {LOOP} V[i] = W[i + 1]; @for $ {LOOP} W[i] = V[i + 1]; @single $ e /= 2; }}", ""),
    "a sum that is read too soon": (f"int t = 0; @parallel $ {{ @for reduction(+ : t) nowait $ {LOOP} t += V[i]; W[{ME}] = t; }}", "t"),
    "code outside the loops": (f"int t = 0; @parallel $ {{ t++; @for $ {LOOP} V[i] = 1; }}", "t"),
    "master has no barrier": (f"@parallel $ {{ @master $ V[0] = 1; @for $ {LOOP} W[i] = V[0]; }}", "V"),
    "sections": (f"@parallel sections $ {{ {LOOP} V[i] = 1; @section $ {LOOP} W[i] = V[i]; }}", "V"),
    "waiting for a flag": ("int go = 0; @parallel sections $ { { V[0] = 1; @atomic write seq_cst $ go = 1; } @section $ { int seen = 0; while (!seen) { @atomic read seq_cst $ seen = go; } W[0] = V[0]; } }", "V?"),
    "the index of an atomic": (f"int k = 0; {FOR} $ {LOOP} {{ int v; @atomic write $ k = i; @atomic read $ v = V[k]; W[i] = v; }}", "k"),
    "the loop around the region": (f"for (int s = 1; s < 4; s++) {FOR} $ for (int i = 0; i < 9; i++) V[i] = V[i + 9 * s];", ""),
    "a constant before it": (f"int d = 9; {FOR} firstprivate(d) $ for (int i = 0; i < 9; i++) V[i] = V[i + d];", ""),
    "a constant of another region": (f"int d = 1; @parallel private(d) $ d = 9; {FOR} $ for (int i = 0; i < 9; i++) V[i] = V[i + d];", "V"),
    "bounds of each thread's own": (f"@parallel $ {{ int e = {ME}; @for $ for (int i = 0; i < e; i++) V[i] = 1; }}", "?"),
    # Schedules and lanes.
    "static loops alike": (f"@parallel $ {{ @for schedule(static) nowait $ {LOOP} V[i] = 1; @for schedule(static) $ {LOOP} W[i] = V[i]; }}", ""),
    "static loops of two lengths": (f"@parallel $ {{ @for schedule(static) nowait $ {LOOP} V[i] = 1; @for schedule(static) $ for (int i = 0; i < m; i++) W[i] = V[i]; }}", "V"),
    "round robin of two": (f"{FOR} schedule(static, 1) num_threads(2) $ {LOOP} V[i + 2] = V[i];", ""),
    "only when it is short": (f"{FOR} if (n < 3) $ {LOOP} V[i + 2] = V[i];", ""),
    "only when it is long": (f"{FOR} if (n > 100) $ {LOOP} V[i + 2] = V[i];", "V"),
    "a chunk from the caller": (f"{FOR} schedule(dynamic, m) $ {LOOP} V[i / 2] = i;", "V"),
    "a chunk from a variable": (f"int c = 2; {FOR} schedule(dynamic, c) $ {LOOP} V[i / 2] = i;", ""),
    "chunks rounded to vectors": (f"{FOR} simd schedule(simd : static, 3) $ {LOOP} V[i / 3] = i;", "V?"),
    "chunks from an odd start": (f"{FOR} schedule(static, 2) $ for (int i = 1; i < n; i++) V[i / 2] = i;", "V"),
    "collapsed and static": (f"{FOR} collapse(2) schedule(static) $ {SQUARE} V[j] = i;", "V"),
    "forward between statements": (f"@simd $ {LOOP} {{ V[i + 1] = i; W[i] = V[i]; }}", ""),
    "backward between statements": (f"@simd $ {LOOP} {{ W[i] = V[i]; V[i + 1] = i; }}", "V"),
    "forward but concurrent": (f"@simd order(concurrent) $ {LOOP} V[i] = V[i + 1];", "V"),
    "safelen binds no threads": (f"{FOR} simd safelen(4) $ {LOOP} V[i + 4] = V[i];", "V"),
    "a thread's variable in lanes": (f"{FOR} $ {LOOP} {{ int k = 0; @simd $ for (int j = 0; j < m; j++) k += 2; V[i] = k; }}", "k"),
    "sparse rows": (f"{FOR} $ {LOOP} {{ int t = 0; @simd reduction(+ : t) $ for (int j = W[i]; j < (int)W[i + 1]; j++) t += A[0][j]; V[i] = t; }}", ""),
    # Other builds.
    "a clause of another build": (f"int t;\n#ifdef OTHER\n{FOR} private(t) $\n#else\n{FOR} $\n#endif\n{LOOP} t = i;", "?"),
    "a macro of another build": (f'#ifdef OTHER\n#define ONE _Pragma("omp atomic")\n#else\n#define ONE\n#endif\n||| {FOR} $ {LOOP} {{ ONE V[0] += i; }}', "V"),
    "a chunk of another build": (f"#ifdef OTHER\n#define C 2\n#else\n#define C 3\n#endif\n||| {FOR} schedule(static, C) $ {LOOP} V[i / 2] = i;", "V"),
    "a chunk that is redefined": (f"#define C 2\n#undef C\n#define C 3\n||| {FOR} schedule(static, C) $ {LOOP} V[i / 2] = i;", "?"),
    "threadprivate in another build": (f"int g;\n#ifdef OTHER\n#pragma omp threadprivate(g)\n#endif\n||| {FOR} $ {LOOP} g = i;", "g"),
    "no pragma in this build": (f"#ifdef OTHER\n{FOR} $\n#endif\n{LOOP} V[0] = i;", "?"),
    "a pragma for OpenMP only": (f"#ifdef _OPENMP\n{FOR} $\n#endif\n{LOOP} V[0] = i;", "V"),
    "code for OpenMP only": (f"{FOR} $ {LOOP} {{\n#ifdef _OPENMP\nV[0] = i;\n#endif\nW[i] = 0; }}", "?"),
    # What is not modelled.
    "a task": (f"@parallel $ @single $ {LOOP} {{ @task $ V[0] = i; }}", "?"),
    "a task that is still running": (f"@task $ V[0] = 1; {FOR} $ {LOOP} W[i] = V[0];", "?"),
    "nested teams": (f"{FOR} $ {LOOP} {FOR} $ for (int j = 0; j < m; j++) A[i][j] = 1;", "?"),
    "an unknown clause on the region": (f"@parallel default(private) $ {{ @for $ {LOOP} V[i] = 1; }}", "?"),
    "a reduction of the user's": (f"int t; {FOR} reduction(mine : t) $ {LOOP} t += i;", "?"),
    "a taskloop": (f"@taskloop $ {LOOP} V[i] = 1;", "?"),
    "a caller's threads": (f"@for $ {LOOP} V[i] = 1;", "?"),
    "a race of a caller's threads": (f"@for $ {LOOP} V[i] = V[i + 1];", "V"),
    "an unknown call beside it": (f"void g(void); ||| @parallel $ {{ g(); @for $ {LOOP} V[i] = 1; }}", "?"),
    "an unknown call behind a barrier": (f"void g(void); ||| @parallel $ {{ @for $ {LOOP} V[i] = 1; g(); }}", ""),
    "a value from behind a barrier": (f"int g(void); ||| @parallel $ {{ int k = g(); @barrier $ @for $ {LOOP} V[i + k] = 1; }}", "V?"),
    "a library function that may fail": (f"#include <math.h>\n||| {FOR} $ {LOOP} V[i] = sqrt(W[i]);", ""),
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_the_verdict_follows_what_each_thread_does(text, expected):
    head, _, body = text.replace("@", "\n#pragma omp ").replace("$", "\n").rpartition("|||")
    assert answer(program_of(body, head=f"{HEAD}{head}\n")) == expected


def test_the_text_says_why_the_verdict_is_unknown(tmp_path):
    loops = f"#pragma omp for\n{LOOP} V[i] = 1;\n}}\nvoid g(int n) {{\n#pragma omp taskloop\n{LOOP} V[i] = 1;"
    (tmp_path / "f.c").write_text(f"int V[99];\nvoid f(int n) {{\n{loops}\n}}\n")
    text = CliRunner().invoke(cli, ["deps", str(tmp_path / "f.c")]).stdout
    assert "unknown, as its threads come from a caller" in text and "races: unknown" in text
    assert "no races" not in text


def test_no_verdict_on_a_generated_program_contradicts_the_oracle():
    found = {seed: outcome(seed) for seed in range(30)}
    assert {seed: own for seed, own in found.items() if own.missed or own.invented} == {}
    counts = Counter(own.verdict for own in found.values())
    assert min(counts["race"], counts["no races"]) >= 9 and counts["unknown"] <= 9
    assert len(set().union(*(own.features for own in found.values()))) >= 20
