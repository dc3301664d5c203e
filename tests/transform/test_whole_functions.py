"""Vector types, splitting, tiles across time and across nests, and rings, on generated functions.

Each program prints a checksum for many sizes, so that full and partial vectors and tiles all run.
"""

import pickle
import platform
import re
import shutil
import subprocess
from collections import Counter
from random import Random

import pytest
from running import STRICT, examples, output_of
from snippets import nest_of

import polyloop

HEAD = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define MAX(a, b) ((a) > (b) ? (a) : (b))
"""
MAIN = """static T cells[3][2000];
int main(void) {
  for (int size = 0; size < 36; size++) {
    unsigned seed = 1, sum = 0;
    for (int at = 0; at < 6000; at++) cells[at / 2000][at % 2000] = (T)((seed = seed * 69069u + 1) >> 24);
    f(size % 6, size % 7 + size / 9, size, cells[0], cells[1], size % 5 ? cells[2] : cells[0] + 1);
    for (size_t at = 0; at < sizeof cells; at++) sum = sum * 31 + ((unsigned char *)cells)[at];
    printf("%u\\n", sum);
  }
}
"""
GRID = "for (int y = 1; y < h - 1; y++) for (int x = 1; x < w - 1; x++)"


def program(body, kind="float"):
    return f"{HEAD}typedef {kind} T;\nvoid f(int steps, int h, int w, T *a, T *b, T *c) {{\n(void)steps, (void)h, (void)b, (void)c;\n{body}\n}}\n{MAIN}"


def check(source, passes, *flags, compiler="cc"):
    result = polyloop.read("program.c", source=source).optimize(passes, function="f")
    assert result.changed
    before, after = (
        output_of(code, *STRICT, *flags, compiler=compiler) for code in (source, result.code)
    )
    assert before == after, f"{passes}\n{source}"
    return result


def cell(random, array):
    return f"{array}[(y + {random.randint(-1, 1)}) * w + x + {random.randint(-1, 1)}]"


def value(random, arrays, kind):
    first, second = (cell(random, random.choice(arrays)) for _ in "12")
    forms = [
        f"({first} + {second}) / 2",
        f"MAX({first}, {second})",
        f"{first} - (T)x",
        f"{first} > 99 ? {second} : 3",
    ]
    forms += [
        f"{first} > 99 && !({first} >= 200 || x == 3) ? {first} : 3",
        f"(T)({first} < {second})",
    ]
    magnitude = {"int": "abs", "long": "labs"}.get(kind)
    forms += [f"{magnitude}({first} - {second}) % 7 + (~{first} >> 2)"] * 2 * bool(magnitude)
    real = "f" * (kind == "float")
    forms += [f"sqrt{real}(fabs{real}({first} - {second}))"] * (kind in ("float", "double"))
    return random.choice(forms)


def stencil(random, kind):
    first, second = (value(random, arrays, kind) for arrays in ("ac", "bc"))
    rest = random.choice(
        [
            f"{GRID} a[y * w + x] = {second};",
            f"for (int x = 0; x < w; x++) if (h > 0) b[x] = (T)t;\n{GRID} a[y * w + x] = {second};",
            "T *old = a; a = b; b = old;",
        ]
    )
    sizes = ",".join(str(random.randint(2, 9)) for _ in range(random.randint(2, 3)))
    body = f"for (int t = 0; t < steps; t++) {{\n{GRID} b[y * w + x] = {first};\n{rest}\n}}\na[0] += 1;"
    return body, f"time-tile(t,{sizes})"


def pipeline(random, kind):
    stages = f"""T *own = malloc(sizeof(T) * (size_t)(h * w + 1));
for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) own[y * w + x] = a[y * w + x] + (T)y;
{GRID} b[y * w + x] = {value(random, ["own"], kind)};
{GRID} a[y * w + x] = {value(random, ["b", "c", "own"], kind)};
free(own);"""
    return stages, f"fuse-tiles(y,y,{random.choice(['1', '2', '1,8'])}),shrink(own)"


def sums(random, kind):
    step = random.choice(["s += {};", "s = MAX(s, {});", "{{ T v = {}; if (v > s) s = v; }}"])
    term = random.choice(["a[k * w + x] - c[k]", "a[x * 3 + k]", "c[y + k] + a[x + k]"])
    body = f"{GRID} {{ T s = 0; for (int k = 0; k < steps; k++) {step.format(term)} b[y * w + x] = s; }}"
    return body, random.choice(["", "jam(y,2),"]) + "scalarize"


def borders(random, kind):
    left = random.choice(
        ["x > 0 ? x - 1 : w - 1", "MAX(x - 2, 0)", "x == y ? 0 : x", "(x + w - 1) % w"]
    )
    test = random.choice(["x < w - 1 && ", "(x == 0 || y == 1) && ", ""])
    body = f"""for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) {{
  T best = a[y * w + ({left})];
  if ({test}c[x + 1] < best) best = c[x + 1];
  b[y * w + x] = best;
}}"""
    return body, "split(x)"


def updates(random, kind):
    body = f"""T *own = malloc(sizeof(T) * (size_t)(9 * w + 1));
for (int x = 0; x < 9 * w; x++) own[x] = a[x] + (T)x;
for (int x = 2; x < 9 * w; x++) b[x] = own[x - {random.choice([0, 0, 2])}] - c[x];
free(own);"""
    return body, f"fuse-tiles(x,x,{random.choice([16, 24, 64])}),shrink(own),scalarize"


@pytest.mark.parametrize("family", [stencil, pipeline, updates, sums, borders])
def test_generated_functions_compute_the_same(family):
    counts, compilers = Counter(), list(filter(shutil.which, ("gcc", "clang-22")))
    for seed in range(examples(4)):
        random, kind = Random(seed), ("float", "double", "int", "long")[seed % 4]
        body, passes = family(random, kind)
        passes += f",vectorize(x,{random.randint(1, 2)})" + ",widen" * random.randint(0, 1)
        code = check(program(body, kind), passes, compiler=compilers[seed % len(compilers)]).to_c()
        counts.update(re.findall(r"POLYLOOP_(\w+)\(polyloop_", code))
    assert counts["LOAD"] and counts["STORE"]


@pytest.mark.parametrize("seed", range(examples(3)))
def test_threads_share_a_ring_that_passes_rows_between_loops(seed, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    body, _ = pipeline(Random(seed), "float")
    passes = f"fuse-tiles(y,y,{3 + seed % 3}),shrink(own),parallel(y)"
    code = check(program(body), passes, "-fopenmp").to_c()
    assert code.count("#pragma omp") == 3 and "private(own" not in code


def test_each_thread_has_its_own_ring_if_no_cell_leaves_a_tile(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    body = """T *own = malloc(sizeof(T) * (size_t)(50 * w + 1));
for (int x = 0; x < 50 * w; x++) own[x] = a[x] + (T)x;
for (int x = 0; x < 50 * w; x++) b[x] = own[x] - c[x];
free(own);"""
    result = check(program(body), "fuse-tiles(x,x,16),shrink(own),parallel(x_tile)", "-fopenmp")
    assert "own_1[16]" in result.to_c() and "firstprivate(own_1)" in result.to_c()


def test_a_cell_is_stored_only_if_it_is_beaten():
    body = """for (int k = 0; k < w; k++) for (int y = 0; y < w; y++) for (int x = 0; x < w; x++)
if (a[y * w + k] + a[k * w + x] < a[y * w + x]) a[y * w + x] = a[y * w + k] + a[k * w + x];"""
    with pytest.raises(polyloop.Illegal, match="cannot vectorize x"):
        polyloop.read("f.c", source=program(body)).nest("f").apply("vectorize(x)")
    assert "POLYLOOP_ANY(" in check(program(body), None).to_c()


def test_verify_follows_the_branches_of_vector_code():
    body = "for (int i = 0; i < n; i++) V[i] = V[i] > W[i] ? V[i] : W[i];"
    verdict = nest_of(body).apply("vectorize(i,2)").verify()
    assert verdict.branches


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_vector_code_compiles_for_every_width(compiler):
    if not shutil.which(compiler) or platform.machine() != "x86_64":
        pytest.skip(f"needs {compiler} for x86-64")
    body = """for (int x = 0; x < w; x++) {
  b[x] = MAX(b[x], sqrtf(fabsf(a[2 * x])));
  if (a[x] < c[x]) c[x] = a[x];
}"""
    code = polyloop.read("f.c", source=program(body)).optimize("vectorize(x)", function="f").code
    assert all(
        name in code for name in (b"if (POLYLOOP_ANY(", b"_SQRTF_OF(polyloop", b"_WHOLE(POLY")
    )
    for target in ("-msse2", "-mavx", "-mavx2", "-mavx512f"):
        command = [compiler, target, *STRICT, "-pedantic", "-O1", "-S", "-o", "-", "-xc", "-"]
        built = subprocess.run(command, input=code, capture_output=True)
        assert not built.returncode, built.stderr.decode()


@pytest.mark.parametrize(
    ("outside", "cause"),
    [("b[0] = own[1];", "used outside"), ("free(own + 0);", "used outside"), ("", None)],
)
def test_only_an_array_that_nothing_else_uses_is_shrunk(outside, cause):
    body, passes = pipeline(Random(0), "float")
    source = program(body.replace("free(own);", outside))
    if cause:
        with pytest.raises(polyloop.Unknown, match=cause):
            polyloop.read("f.c", source=source).optimize(passes, function="f")
    else:
        code = polyloop.read("f.c", source=source).optimize(passes, function="f").to_c()
        assert re.search(r"calloc\((\(unsigned long\))?[1248]L?\b", code), code


def test_a_step_that_reads_from_afar_has_no_tiles_across_time():
    nest = nest_of("for (int t = 0; t < m; t++) for (int i = 0; i < n; i++) V[i] += V[n - 1 - i];")
    with pytest.raises(polyloop.Unknown, match="no bounded distance"):
        nest.apply("time-tile(t,4,8)")


def test_plain_opt_fuses_and_still_lists_each_nest():
    source = program(pipeline(Random(1), "float")[0])
    result = check(source, None)
    assert [(nest.line, nest.loops, nest.order[-1], nest.changed) for nest in result.nests] == [
        (line, ["y", "x"], "x", True) for line in (9, 10, 11)
    ]
    assert "shrink" in result.recipe and result.to_c().count("{ /* polyloop: begin") == 1
    again = polyloop.read("program.c", source=source).optimize(result.recipe, function="f")
    assert again.code == result.code == pickle.loads(pickle.dumps(result.nests[1])).code()


def test_small_sizes_keep_the_source_but_verify_runs_the_new_code():
    nest = nest_of("for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) A[j][i] += 1;")
    guarded = nest.interchange("i", "j").apply("if-long(i,j,1000000)")
    wrong = guarded.to_c().replace("A[j][i] += 1", "A[j][i] += 2", 1)
    main = 'int printf(const char *, ...);\nint main(void) { f(9, 9); printf("%u", A[1][1]); }'
    assert output_of(wrong + main, "-UPOLYLOOP_ALWAYS") == "1"
    before, after = (polyloop.read("kernel.c", source=code) for code in (nest.to_c(), wrong))
    assert before.verify(after).outcome == "different"


def test_a_subscript_that_wraps_is_no_row():
    body = "for (int x = 0; x < 12 * w; x++) b[x] = a[(unsigned char)x + 3] + a[x % 7];"
    check(program(body), "vectorize(x)")


@pytest.mark.parametrize("operand", ["a[k * w + x]", "a[x * steps + k]"])
def test_panels_feed_a_block_of_sums(operand):
    body = f"""for (int y = 0; y < h; y++) for (int x = y % 2; x < w; x++) {{
  T s = c[x];
  for (int k = 0; k < steps; k++) s += c[y * steps + k] * {operand};
  b[y * w + x] = s;
}}"""
    passes = "vectorize(x,2),pack(a,x,8),block(y,x,k,6,8,2),jam(y,3),scalarize,widen"
    code = check(program(body), passes).to_c()
    assert re.search(r"POLYLOOP_LOAD\(polyloop_f32, a_packed\[.*x_tile", code)


@pytest.mark.parametrize("kind", ["float", "double", "int", "long"])
def test_every_operation_that_suits_vectors_is_done_on_whole_ones(kind):
    forms = dict.fromkeys(value(Random(seed), "a", kind) for seed in range(40))
    plain = [form for form in forms if not re.search(r"\(T\)x|x == 3|> 99 \?", form)]
    plain.append("a[x] > 99 && !(a[x] >= 200 || a[x] == 150) ? a[x] : 3")
    stores = "".join(f"b[y * w + x] += {form};\n" for form in plain[-12:])
    chain = "if (a[x] < 50) b[y * w + x] = 1; else if (a[x] < 90) b[y * w + x] = 2; else b[y * w + x] = a[x];"
    for body in (stores, chain):
        code = check(program(f"{GRID} {{ {body} }}", kind), "vectorize(x)").to_c()
        assert "POLYLOOP_BLEND(polyloop" in code
        assert not re.search(r"POLYLOOP_(EACH|GATHER\d+)\(polyloop", code)


@pytest.mark.parametrize(
    ("term", "is_applied"),
    [
        ("gain * a[x * steps + k] * c[k]", True),
        ("c[k] * (a[x * steps + k] * 3.0f)", True),
        ("gain * a[x * steps + k]", False),
        ("gain * a[x * steps + k] * a[x * steps + k]", False),
        ("s * a[x * steps + k] * 0.001f", False),
    ],
)
def test_a_copy_takes_a_factor_only_if_every_use_starts_with_it(term, is_applied):
    body = f"""T gain = c[0] / 7; (void)gain;
for (int x = 0; x < w; x++) {{ T s = 1; for (int k = 0; k < steps; k++) s += {term}; b[x] = s; }}"""
    [copy] = re.findall(r"a_packed\[.*\] = .*", check(program(body), "pack(a,x)").to_c())
    assert bool(re.search(r"= \S+ \* a\[", copy)) == is_applied


@pytest.mark.parametrize("bounds", ["int x = y; x < w", "int x = 0; x <= y"])
def test_a_block_of_sums_in_a_triangle_stays_in_registers(bounds):
    body = f"""for (int y = 0; y < w; y++) for ({bounds}; x++) for (int k = 0; k < steps; k++)
  b[y * w + x] += a[k * w + y] * a[k * w + x];"""
    passes = "vectorize(x,2),pack(a,x,8),pack(a,y,3),block(y,x,k,6,8,2),jam(y,3),scalarize,fringes"
    code = check(program(body), passes).to_c()
    assert re.search(r"polyloop_f32 b_\d+_v1 = POLYLOOP_LOAD\(polyloop_f32, b\[\(y_1 \+ 2\)", code)


def test_only_the_last_iteration_writes_a_scratch_array_back():
    body = """for (int y = 0; y < h; y++) {
  for (int x = 0; x < w; x++) { b[x] = 0; for (int k = 0; k < w; k++) b[x] += a[y * w + k] * c[k * w + x]; }
  for (int x = 0; x < w; x++) a[y * w + x] = b[x];
}"""
    code = check(program(body), "split(y),vectorize(x#1,1),jam(y#1,3),scalarize").to_c()
    assert len(re.findall(r"^ *b_\d+_v0 \+= ", code, re.M)) == 3 + 1  # A strip, and the remainder.


def test_terms_that_start_a_maximum_may_end_it():
    body = """for (int y = w - 1; y >= 0; y--) for (int x = y + 1; x < w; x++) {
  a[y * w + x] = MAX(a[y * w + x], a[y * w + x - 1]);
  for (int k = y + 1; k < x; k++) a[y * w + x] = MAX(a[y * w + x], (a[y * w + k] + a[(k + 1) * w + x]) / 2);
}"""
    assert check(program(body, "int"), "interchange(x,k)").nests[0].order == ["y", "k", "x"]
    with pytest.raises(polyloop.Illegal):
        polyloop.read("f.c", source=program(body)).nest("f").interchange("x", "k")


def test_a_lag_that_only_the_counter_s_type_bounds_is_refused():
    body = (
        "for (int x = 0; x < w; x++) b[x] = a[x];\nfor (int x = 0; x < w; x++) a[x] = b[w - 1 - x];"
    )
    with pytest.raises(polyloop.Unknown, match="no bounded distance"):
        polyloop.read("f.c", source=program(body)).optimize("fuse-tiles(x,x,8)", function="f")


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_truth_values_and_enumerations_stand_beside_vectors(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    body = """enum mode { OFF, ON } mode = h > 3 ? ON : OFF;
_Bool is_odd = h % 2;
for (int x = 0; x < w; x++) b[x] = (a[x] < 99u && is_odd ? 0u : a[x]) + (a[x] < 50u || mode == ON) + mode;"""
    code = check(program(body, "unsigned"), "vectorize(x)", compiler=compiler).to_c()
    assert "POLYLOOP_BLEND(polyloop" in code


def test_the_least_integer_is_not_negated_in_vain():
    body = "for (int x = 0; x < w; x++) b[x] = a[x] < 0 ? a[x] : -a[x];"
    source = polyloop.read("f.c", source=program(body, "int")).nest("f")
    assert re.search(
        r"-__builtin_convertvector\(.*polyloop_u32\)", source.apply("vectorize(x)").to_c()
    )


@pytest.mark.parametrize("kind", ["float", "int"])
def test_a_running_maximum_stays_in_a_register_though_its_copies_are_in_memory(kind):
    body = """for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) {
  T most = 0;
  for (int k = 0; k < steps; k++) if (a[k * w + x] - b[k] > most) most = a[k * w + x] - b[k];
  c[y * w + x] = most;
}"""
    code = check(program(body, kind), "sink(y,k),vectorize(x#2,2),scalarize").to_c()
    assert re.search(r"(most_\d+_v0) = POLYLOOP_BLEND\(.*, \1\);", code)
