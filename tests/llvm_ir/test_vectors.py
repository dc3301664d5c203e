"""Vectors and the test of sizes in IR. No test that runs code asks more of the host than SSE2."""

import re
from dataclasses import replace
from functools import cache

import pytest
from click.testing import CliRunner
from llvm_ir.compiling import printed, to_ir
from llvm_ir.generated_vectors import TYPES, random_program
from running import examples

import polyloop
from polyloop.cli.main import cli
from polyloop.languages.language import Misprinted
from polyloop.languages.llvm.emit import builder, splice
from polyloop.rewriting.location import lowered

ROOTS = """#include <math.h>
void f(int n, float s, float (*restrict A)[99], int (*restrict K)[99]) {
  for (int i = 0; i < 9; i++)
    for (int j = 0; j < n; j++) {
      A[i][j] = A[i][j] > s ? s * s + A[i][j] : s / A[i][j];
      K[i][j] = (K[i][j] / 3 > 5) + (K[i + 9][2 * j + 1] >> 1);
      A[i][j] = sqrtf(fabsf(A[i][j]) - s);
    }
}"""


def in_vectors(source, *flags):
    return polyloop.read("a.ll", source=to_ir(source, "front-end", *flags)).optimize("vectorize(j)")


@pytest.mark.parametrize("seed", range(examples(2)))
def test_generated_loops_give_the_same_bits_and_errno(seed, tmp_path):
    """Only `main` reads `errno`, which is hidden as if that were another file."""
    ir = to_ir(random_program(seed, 5, TYPES[2 * seed % len(TYPES)]), "front-end")
    program = polyloop.read("a.ll", source=ir.replace("@__errno_location", "@hidden"))
    nests = [nest for nest in program.nests() if nest.function != "main"]
    result = program.optimize(",".join(f"vectorize@{nest.line}(j,2)" for nest in nests))
    assert result.recipe.count("vectorize") >= 3
    code = result.code.decode().replace("@hidden", "@__errno_location")
    assert printed(code, tmp_path) == printed(ir, tmp_path)


@pytest.mark.parametrize(
    ("processor", "lanes"), [("x86-64", 4), ("haswell", 8), ("skylake-avx512", 16)]
)
def test_the_function_s_target_decides_the_width(processor, lanes):
    code = in_vectors(ROOTS, f"-march={processor}").code.decode()
    assert set(re.findall(r"<(\d+) x float>", code)) == {str(lanes)}
    assert ('"min-legal-vector-width"="512"' in code) == (lanes == 16)


def test_a_product_that_all_lanes_share_stays_fused():
    assert "@llvm.fmuladd.v4f32" in in_vectors(ROOTS).code.decode()


def test_only_a_root_that_may_set_errno_is_taken_again():
    assert in_vectors(ROOTS).code.count(b"call float @sqrtf") == 4 + 2  # and in both scalar loops
    assert b"@sqrtf" not in in_vectors(ROOTS, "-fno-math-errno").code


def test_idle_lanes_divide_by_one():
    code = in_vectors(ROOTS).code.decode()
    [divisor] = re.findall(r"fdiv <4 x float> \S+, (\S+),", code)
    assert f"{divisor} = select <4 x i1>" in code


FAULTS = {
    "a lane": (", i32 3", ", i32 2"),
    "a comparison": ("fcmp ogt <", "fcmp oge <"),
    "a comparison's sign": ("icmp sgt <", "icmp ugt <"),
    "a division's sign": ("sdiv <", "udiv <"),
    "an operator": ("fsub <", "fadd <"),
    "a shuffle": ("i32> zeroinitializer", "i32> <i32 0, i32 0, i32 0, i32 1>"),
    "a root": ("llvm.sqrt.v", "llvm.fabs.v"),
    "a failed root": ("fcmp une <", "fcmp one <"),
    "a step": (", 4", ", 3"),
}


@cache
def plan():
    program = polyloop.read("a.ll", source=to_ir(ROOTS, "O0"))
    nest = program.nest("f").optimize("vectorize(j)")
    return program._tree, {nest._source.region: lowered(nest._model)}


def test_all_vector_code_is_read_back():
    readings = splice.spliced(*plan()).readings
    assert readings and all(r.problem is None and r.ran == r.statements for r in readings)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_vector_instruction_is_found(fault, monkeypatch, internal_errors):
    planned, add = plan(), builder.Builder.add
    monkeypatch.setattr(
        builder.Builder,
        "add",
        lambda self, made: add(self, replace(made, text=made.text.replace(*FAULTS[fault]))),
    )
    with pytest.raises(Misprinted):
        splice.splice(*planned)


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("a.c", "A[i][j] = log(A[i][j]);", "errno"),
        ("a.ll", "A[i][j] = A[i][j] * 0.1 + 1;", None),
        ("a.ll", "if (A[i][j] > 0) A[i][j] = 1;", None),
        ("a.ll", "while (A[i][j] > 1) A[i][j] /= 2;", "different ways"),
    ],
)
def test_vectors_are_claimed_only_where_there_are_some(name, body, reason):
    source = f"""#include <math.h>
    void f(int n, float A[n][n]) {{
      for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {body}
    }}"""
    source = to_ir(source, "front-end") if name == "a.ll" else source
    result = polyloop.read(name, source=source).optimize("interchange(i,j),vectorize(j)")
    said = {remark.name: remark.message for remark in result.nests[0].remarks}
    has_vectors = bool(re.search(rb"polyloop_f32|x float>", result.code))
    assert has_vectors == ("Vectorized" in said) == ("vectorize" in result.recipe) == (not reason)
    assert not reason or reason in said["NotVectorized"]


def test_small_sizes_keep_the_old_loop_but_not_under_verify(tmp_path):
    source = """void f(int n, double A[][8]) {
      for (int j = 0; j < 8; j++) for (int i = 0; i < n; i++) A[i][j] += 1;
    }"""
    (old := tmp_path / "old.ll").write_text(to_ir(source, "O0"))
    code = polyloop.read(old).optimize("interchange(i,j),if-long(i,1000000000)").code.decode()
    assert re.search(r"icmp sge i64 \S+, 1000000000", code)
    start = code.index("define internal void @polyloop.kernel")
    (new := tmp_path / "new.ll").write_text(code[:start] + code[start:].replace("fadd", "fsub", 1))
    assert CliRunner().invoke(cli, ["verify", str(old), str(new)]).output.startswith("different")


@pytest.mark.parametrize(("flags", "is_fenced"), [((), True), (("-ffast-math",), False)])
def test_the_terms_of_jammed_sums_are_not_gathered(flags, is_fenced):
    source = """void f(int n, float (*restrict A)[999], float *restrict x, float *restrict y) {
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) y[i] += A[i][j] * x[j];
    }"""
    ir = to_ir(source, "front-end", "-march=skylake-avx512", *flags)
    result = polyloop.read("a.ll", source=ir).optimize("jam(i,4),scalarize")
    assert result.changed and (b"load volatile float" in result.code) == is_fenced
