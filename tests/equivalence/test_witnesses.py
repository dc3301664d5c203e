"""What `prove` answers where there is no proof."""

import json
import shutil
from pathlib import Path

import pytest
from cfg.generated_graphs import run_tool
from click.testing import CliRunner
from llvm_ir.compiling import to_ir

import polyloop
from polyloop.cli.main import cli
from polyloop.equivalence import search
from polyloop.measure import verify
from polyloop.proof import prover
from polyloop.proof.prover import Attempt

LINE = "void f(long n, double *restrict A, double *restrict B) { for (long i = 0; i < n; i++) %s }"
SQUARE = LINE % "for (int j = 0; j < n; j++) %s"

needs_clang = pytest.mark.skipif(not shutil.which("clang-22"), reason="no clang-22")


@pytest.fixture(autouse=True)
def suspects(monkeypatch):
    """No proof succeeds, and each gives what a test puts in this list."""
    given = []

    def attempts(first, second, functions, **_):
        return (Attempt(name, False, "no proof", "test", tuple(given)) for name in functions)

    monkeypatch.setattr(prover, "attempts", attempts)
    return given


def judged(first, second, suffix=".c", **permissions):
    one, other = (
        polyloop.read(name + suffix, source=source, **permissions)
        for name, source in (("first", first), ("second", second))
    )
    return {judgement.function: judgement for judgement in one.prove(other)}


def as_ir(source, *flags):
    ir = to_ir(source, "front-end", "-g0", "-fno-discard-value-names", *flags)
    return run_tool("opt-22", "-S", "-passes=sroa,simplifycfg", text=ir).stdout


def test_each_function_gets_its_own_verdict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.c").write_text("""
        static int twice(int x) { return 2 * x; }
        int gone(int x) { return x; }
        int hidden(int x) { return gone(x); }
        int wider(int x) { return x; }
        int hooked(int (*hook)(int)) { return hook(1); }
        void wrong(int n, int *a) { for (int i = 0; i < n; i++) a[i] = i; }
        void right(int n, int *a) { for (int i = 0; i < n; i++) a[i] = twice(i); }""")
    Path("b.c").write_text("""
        static int hidden(int x) { return x; }
        int wider(long x) { return x; }
        int hooked(int (*hook)(int)) { return hook(1); }
        void wrong(int n, int *a) { for (int i = 0; i < n && i < 40; i++) a[i] = i; }
        void right(int n, int *a) { for (int i = 0; i < n; i++) a[i] = i + i; }""")
    result = CliRunner().invoke(cli, ["prove", "a.c", "b.c", "--json"])
    found = {own.pop("function"): own for own in json.loads(result.stdout)["functions"]}
    assert result.exit_code == 1
    assert [name for name, own in found.items() if own["verdict"] == "unknown"] == [
        *("gone", "hidden", "wider", "hooked", "right")
    ]
    assert "does not define" in found["gone"]["note"] and "no longer" in found["hidden"]["note"]
    assert "other parameter" in found["wider"]["note"]
    assert found["wrong"]["note"].startswith("with n=41: a[40] is 40 in the first")
    assert found["right"]["outcome"] == "tested"
    statuses = [
        CliRunner().invoke(cli, ["prove", "a.c", "b.c", "--no-run", "--function", name]).exit_code
        for name in ("wrong", "nothing")
    ]
    assert statuses == [2, 2]


def test_a_fault_of_the_prover_costs_one_function(monkeypatch, internal_errors):
    def attempts(first, second, functions, **_):
        return (Attempt(name, 1 / (name != "g") > 0) for name in functions)

    monkeypatch.setattr(prover, "attempts", attempts)
    program = polyloop.read("a.c", source="void f(void) {} void g(void) {} void h(void) {}")
    result = program.prove(program, run=False)
    assert [judgement.verdict for judgement in result] == ["equivalent", "unknown", "equivalent"]
    assert not result and "ZeroDivisionError" in str(result) and len(internal_errors) == 1


def test_a_suspect_reaches_a_size_that_no_test_does(suspects, monkeypatch):
    monkeypatch.setattr(verify, "EFFORT", 0)
    pair = LINE % "A[i] = B[i];", LINE % "A[i] = B[i] + (i == 4096);"
    suspects += [{"n": 2}, {"%n": 4099}]
    assert judged(*pair)["f"].note.startswith("with n=4097: A[4096] is")


def test_a_witness_loses_what_it_does_not_need():
    first = "void f(int n, int m, int *a, int *b) { for (int i = 0; i < n; i++) a[i] = b[i] + m; }"
    second = first.replace("int i = 0; i < n; i++", "int i = n; i-- > 0;")
    assert judged(first, second)["f"].note.startswith("with n=2, m=0, a pointing 4 bytes into b:")


def test_a_second_version_that_hangs_or_strays_is_different(monkeypatch):
    terms = verify.full_terms
    monkeypatch.setattr(search, "full_terms", lambda *given: terms(*given, timeout=0.5))
    first = "void f(int n, int a[n]) { for (int i = 0; i < n; i++) a[i] = 1; }"
    strays = judged(first, first.replace("i < n", "i <= n"))["f"]
    assert strays.note.startswith("with n=0: the second goes outside a")
    hangs = judged(first, first.replace("i++", "i += i != 3"))["f"]
    assert hangs.note.startswith("with n=4: the second does not finish")


@pytest.mark.parametrize("level", [None, "O0", "front-end"])
def test_a_value_that_was_never_set_accuses_nobody(level, monkeypatch):
    monkeypatch.setattr(verify, "EFFORT", 0)
    first = "void f(int n, int *a) { int t; for (int i = 0; i < n; i++) t = a[i]; a[0] = t + 1; }"
    pair = first, first.replace("int t;", "int t = 77;")
    if level:
        pair = [to_ir(text, level) if level == "O0" else as_ir(text) for text in pair]
    assert judged(*pair, ".ll" if level else ".c")["f"].verdict == "unknown"


def test_fast_math_flags_permit_another_order(monkeypatch):
    monkeypatch.setattr(verify, "EFFORT", 0)
    first = (
        "float f(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
    )
    pair = first, first.replace("a[i]", "a[n - 1 - i]")
    assert judged(*map(as_ir, pair), ".ll")["f"].outcome == "different"
    assert judged(*(as_ir(c, "-ffast-math") for c in pair), ".ll")["f"].outcome == "tested"


def test_ir_for_another_target_is_interpreted():
    first = """
        float sum(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
        void copy(int n, int *a, int *b) { for (int i = 0; i < n; i++) a[i] = b[i]; }
        void fill(int n, int *a) { for (int i = 0; i < n; i++) a[i] = i; }"""
    second = """
        float sum(int k, float *p) { float s = 0; while (k-- > 0) s += p[k]; return s; }
        void copy(int k, int *p, int *q) { while (k-- > 0) p[k] = q[k]; }
        void fill(int k, int *p) { while (k-- > 0) p[k] = k + (k == 4); }"""
    pair = [as_ir(source, "--target=i686-linux-gnu") for source in (first, second)]
    assert {judgement.outcome for judgement in judged(*pair, ".ll").values()} == {"different"}
    found = judged(*pair, ".ll", no_alias=True, reassociate=True)
    assert [judgement.outcome for judgement in found.values()] == ["tested", "tested", "different"]
    assert found["fill"].note == (
        "with %n = 5, byte 16 of %a ends as 4 in the first, and 5 in the second (interpreted)"
    )


def test_code_that_calls_what_is_not_defined_is_interpreted(monkeypatch):
    monkeypatch.setattr(verify, "EFFORT", 0)
    head = "void note(long), other(long);"
    bodies = {
        "sunk": ("{ A[i] = 1; note(i); }", "{ note(i); A[i] = 1; }"),
        "renamed": ("note(i);", "other(i);"),
        "wrong": ("note(i);", "note(i + (i == 2));"),
    }
    pair = [
        as_ir(
            head
            + "".join(
                (LINE % own[side]).replace(" f(", f" {name}(") for name, own in bodies.items()
            )
        )
        for side in (0, 1)
    ]
    found = judged(*pair, ".ll")
    assert [judgement.outcome for judgement in found.values()] == [
        "tested",
        "untested",
        "different",
    ]
    assert found["wrong"].note.startswith("with %n = 3, an argument at the call of note is 2")


@needs_clang
def test_a_read_whose_value_is_dropped_can_be_out_of_bounds(monkeypatch):
    monkeypatch.setattr(verify, "EFFORT", 0)
    first = "void %s(int n, int *restrict a, int %s) { for (int i = 0; i < n; i++) a[i] = b[0]; }"
    second = first.replace("{", "{ int t = b[0];").replace("= b[0]; }", "= t; }")
    forms = ("plain", "*restrict b"), ("sized", "b[restrict 1]")
    found = judged(*("".join(text % form for form in forms) for text in (first, second)))
    assert found["sized"].outcome == "tested"
    assert found["plain"].note.startswith("with %n = 0, and arrays as short as the first version")


@pytest.mark.parametrize("has_ir", [True, False])
def test_a_variable_of_the_file_may_be_made_constant(has_ir, monkeypatch):
    if not has_ir:
        monkeypatch.setattr(search.Search, "_modules", None)
    first = "static int k = 3; int f(int x) { return k * x; }"
    recast = first.replace("static", "static const"), first.replace("int k", "char k")
    for second in (*recast, "int f(int x) { return 3 * x; }"):
        assert judged(first, second)["f"].outcome == "untested"
    assert judged(first, first.replace("k * x", "k + x"))["f"].outcome == "different"


@needs_clang
@pytest.mark.parametrize(
    "sign",
    [
        "%r = call double @llvm.copysign.f64(double 1.0, double %v)",
        "%b = bitcast double %v to i64\n%r = sitofp i64 %b to double",
    ],
)
def test_the_sign_of_a_nan_is_no_witness(sign):
    form = """declare double @llvm.copysign.f64(double, double)
define double @f(double %x) {
%z = fsub double %x, %x
VALUE
SIGN
ret double %r
}""".replace("SIGN", sign)
    first = form.replace("VALUE", "%v = fdiv double %z, %z")
    folded = form.replace("VALUE", "%v = fneg double 0xFFF8000000000000")
    assert judged(first, folded, ".ll")["f"].outcome != "different"


@needs_clang
def test_the_sign_of_a_number_is_a_witness():
    first = "double f(double x) { return __builtin_copysign(2, x + 9); }"
    second = first.replace("x + 9", "-x - 9")
    assert judged(as_ir(first), as_ir(second), ".ll")["f"].outcome == "different"


def test_a_vector_comes_back_from_a_call_whole():
    head = "typedef int v __attribute__((vector_size(16))); static v twice(v x) { return x + x; }"
    first = head + "void f(v *p) { *p += *p; }"
    pair = (
        as_ir(source, "--target=i686-linux-gnu", "-msse2")
        for source in (first, first.replace("+= *p", "= twice(*p)"))
    )
    assert judged(*pair, ".ll")["f"].outcome == "tested"


SUM = "long f(long n, int *A) { long s = 0; for (long i = 0; i < n; i++) %s return s; }"


@pytest.mark.parametrize(
    ("form", "first", "second", "size"),
    [
        (LINE, "A[i] += B[i];", "if (i % 1000000009 != 1000000007) A[i] += B[i];", 1000000008),
        (LINE, "A[i] += B[i];", "if (i != 1000000007) A[i] += B[i]; else A[i] = B[i] + A[i];", 0),
        (SUM, "s += A[i];", "s += i == 999999999 ? 0 : A[i];", 1000000000),
        (SQUARE, "A[i * n + j] = B[j];", "A[(unsigned)(i * n + j)] = B[j];", 65537),
        # The first version has overflowed by then.
        (LINE, "A[i] = (int)i * 3;", "{ A[i] = (int)i * 3; if (i == 1000000007) *B = 1; }", 0),
    ],
)
def test_a_witness_that_is_too_large_is_confirmed_in_part(form, first, second, size, suspects):
    suspects += [{"n": size}] * (form is SQUARE)
    # No native run reaches these sizes, so none need be built.
    pair = (as_ir(form % body, "--target=powerpc64-linux-gnu") for body in (first, second))
    found = judged(*pair, ".ll")["f"]
    assert found.outcome == ("different" if size else "tested")
    assert not size or (found.note.startswith(f"with %n = {size},") and "too large" in found.note)


SUM = """float f(int n, float *a) { float s = 0, t = 0;
%s
for (int i = 0; i < n; i++) %s return s + t; }"""


@pytest.mark.parametrize(
    ("pragma", "flags", "outcome"),
    [
        ("", [], "different"),
        ("", ["-ffast-math"], "tested"),
        ("", ["-Ofast", "-fno-fast-math"], "different"),
        ("#pragma omp simd reduction(+: s)", [], "tested"),
        ("{\n#pragma clang fp reassociate(on)\n s += 0; }", [], "tested"),
    ],
)
def test_c_that_lets_its_sums_be_reordered_is_not_accused_of_rounding(
    pragma, flags, outcome, monkeypatch
):
    monkeypatch.setattr(verify, "EFFORT", 0)
    halves = SUM % ("", "if (i & 1) s += a[i]; else t += a[i];")
    assert judged(SUM % (pragma, "s += a[i];"), halves, flags=flags)["f"].outcome == outcome


@pytest.mark.parametrize(
    ("start", "outcome"),
    [
        ("float *a = x, *b = y;", "different"),
        ("float *restrict a = x, *restrict b = y;", "tested"),
        ("float *a = x, *b = y;\n#pragma omp simd\n", "tested"),
    ],
)
@pytest.mark.parametrize("note", ["void note(int);", "static void note(int n) {}"])
@needs_clang
def test_no_overlap_is_tried_that_the_first_version_rules_out(note, start, outcome, monkeypatch):
    monkeypatch.setattr(verify, "EFFORT", 0)
    text = note + "\nvoid f(int n, float *x, float *y) { note(n); %s for (%s) a[i] = b[i] + 1; }"
    up = text % (start, "int i = 0; i < n; i++")
    down = text % ("float *a = x, *b = y; if (n > 0)", "int i = n - 1; i >= 0; i--")
    assert judged(up, down)["f"].outcome == outcome


def test_a_witness_holds_where_only_large_sizes_reach_the_new_loops(tmp_path, suspects):
    guard = "#ifdef POLYLOOP_ALWAYS\n#define PAYS 1\n#else\n#define PAYS (n >= 77)\n#endif\n"
    (tmp_path / "a.c").write_text(LINE % "A[i] = B[i];")
    (tmp_path / "b.c").write_text(guard + LINE % "A[i] = PAYS ? 0 : B[i];")
    first, second = polyloop.read(tmp_path / "a.c"), polyloop.read(tmp_path / "b.c")
    suspects.append({"n": 77})
    [found] = first.prove(second)
    assert found.verdict == "different"
    assert found.note.startswith("with n=77:")
