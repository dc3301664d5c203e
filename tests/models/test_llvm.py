"""The LLVM models, against recorded output and against the real `opt`."""

import re
import shutil
from collections import Counter
from functools import cache
from itertools import product
from pathlib import Path

import pytest
import yaml

import polyloop
from polyloop.api import inputs
from polyloop.api.converge import replayed
from polyloop.convergence.runs import explore, follow
from polyloop.measure.replay import find_opt
from polyloop.sketch.c import to_c
from polyloop.sketch.regular import generate

CASES = Path(__file__).with_name("llvm_cases")
REMARKS = {
    "swap": "Interchanged",
    "unprofitable": "InterchangeNotProfitable",
    "illegal": "Dependence",
}
EDITS = ["two_sided", "fixed_owners", "fixed_groups"]


def real(version):
    tools = [f"opt-{version}", "clang-22" if version == 22 else "clang-15"]
    missing = [tool for tool in tools if not shutil.which(tool)]
    skip = pytest.mark.skipif(bool(missing), reason=f"{' and '.join(missing)} not installed")
    return pytest.param(version, marks=skip)


REAL = [real(15), real(16), real(22)]


@cache
def case(name, function=None):
    return polyloop.read(next(CASES.glob(f"{name}*.c"))).nest(function)


@cache
def generated(count, varied):
    source = "".join(to_c(generate(7, number, varied), str(number)) for number in range(count))
    return polyloop.read("generated.c", source=source).nests()


def observed():
    name = None
    for line in re.findall(r"(?m)^\| .*\| \d\d.*", (CASES / "observed.md").read_text()):
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        name = cells[0] or name
        for version in cells[1].split(", "):
            yield name, version, 0, *cells[3:5]
            yield name, version, 64, *cells[5:7]


def order_after(nest, model, **options):
    return "".join(nest.optimize("interchange", model=model, options=options).order)


def test_every_recorded_row_is_read():
    assert len(list(observed())) == 18 * 3 * 2


@pytest.mark.parametrize(("name", "version", "line", "costs", "decisions"), list(observed()))
def test_recorded_costs_and_decisions(name, version, line, costs, decisions):
    nest, model, options = case(name), f"llvm-{version}", {"line-size": line}
    ranked = nest.rank(model, options=options)
    found = {entry.order[-1]: entry.cost for entry in ranked if entry.cost is not None}
    assert found == {loop: int(cost) for loop, cost in re.findall(r"(\w)=(\d+)", costs)}

    remarks, _, orders = decisions.partition(": ")
    result = polyloop.converge(nest, model, options=options)
    assert [d.name for d in result.decisions[0]] == [REMARKS.get(r, r) for r in remarks.split(", ")]
    assert result.converges == ("endless" not in orders)
    expected, runs = re.findall(r"\b[ijk]{2,3}\b", orders), list(map("".join, result.runs))
    assert runs == ([*expected, expected[-1]] if result.converges else expected[: len(runs)])


@pytest.mark.parametrize(
    ("name", "model", "options", "converges"),
    [
        ("17", "llvm-15", {"threshold": -2}, False),
        ("05", "llvm-16", {"threshold": -1000}, True),
        ("05", "llvm-22", {"threshold": -1000}, True),
        ("06", "llvm-22", {"rules": "cache,vectorize"}, True),
        ("01", "llvm-22", {"rules": "ignore"}, False),
    ],
)
def test_options_change_convergence(name, model, options, converges):
    assert polyloop.converge(case(name), model).converges != converges
    assert polyloop.converge(case(name), model, options=options).converges == converges


def test_default_trip_count():
    ranked = case("12").rank("llvm-16", options={"default-trip-count": "10"})
    assert [entry.cost for entry in ranked] == [200, 200]


def test_exact_dependences_separate_analysis_from_heuristics():
    assert order_after(case("18"), "llvm-22", line_size=64) == "ij"
    assert order_after(case("18"), "llvm-22", line_size=64, dependences="exact") == "ji"
    assert order_after(case("18"), "llvm-22", line_size=64, delinearization_checks=False) == "ji"
    assert order_after(case("09"), "llvm-22", line_size=64, dependences="exact") == "ikj"


def test_exact_view_still_has_scalar_columns():
    result = polyloop.converge(case("04"), "llvm-15", options={"dependences": "exact"})
    assert not result.converges
    assert "[= S]" in result.decisions[0][0].reason


@pytest.mark.parametrize("model", ["llvm-15", "llvm-16"])
def test_a_wrong_swap_is_reported_and_not_emitted(model):
    program = polyloop.read(CASES / "wrong_code.c")
    result = program.optimize("interchange", model=model, options={"line-size": 64})
    recurrence, overlap = result.nests[:2]
    assert not recurrence.changed
    assert recurrence.remarks[0].name == "Dependence"
    assert "wrongly allow" in recurrence.remarks[0].message
    assert "iteration (i=0, j=1) writes s" in recurrence.remarks[0].message
    assert overlap.order == ["j", "i"]
    assert "overlap; polyloop's code tests" in overlap.remarks[0].message
    assert program.verify(result.program())


def test_remarks_name_the_rule_and_its_numbers():
    program = polyloop.read(CASES / "09_matmul.c")
    result = program.optimize("interchange", model="llvm-16", options={"line-size": 64})
    records = list(yaml.load_all(result.remarks_yaml(), yaml.BaseLoader))
    assert [r["Name"] for r in records] == ["Interchanged", *["InterchangeNotProfitable"] * 2]
    assert "[cache] costs i=528384 k=282624 j=36864" in records[0]["Args"][0]["String"]


@pytest.mark.parametrize("line", [0, 64])
@pytest.mark.parametrize("version", REAL)
def test_agreement_with_opt(version, line):
    """experiments/convergence/agreement.py does the same on more nests."""
    setting = inputs.setting(f"llvm-{version}", {"line-size": line}, None, None)
    nests = generated(100, varied=False)
    theirs = replayed(nests, f"opt-{version}", setting.model)
    ours = [list(map(list, follow(nest._model, setting).runs)) for nest in nests]
    assert sum(runs[0] != runs[1] for runs in theirs) > 25
    assert sum(a == b for a, b in zip(ours, theirs, strict=True)) >= 98


@pytest.mark.parametrize("version", REAL)
def test_other_shapes_agree_with_opt(version):
    setting = inputs.setting(f"llvm-{version}", {"line-size": 64}, None, None)
    nests = polyloop.read(CASES / "shapes.c").nests()
    theirs = replayed(nests, f"opt-{version}", setting.model)
    for nest, runs in zip(nests, theirs, strict=True):
        assert list(map(list, follow(nest._model, setting).runs)) == runs, nest.function


@pytest.mark.parametrize("version", [real(22)])
def test_sums_in_a_subscript_agree_with_opt(version):
    sums = ("i + 8 * (j + 8 * k)", "64 * k + 8 * j + i", "i + 10 * j + 100 * k")
    source = "int P[600];\n"
    for at, (kind, index) in enumerate(product(("int", "long"), sums)):
        loops = "".join(f"for ({kind} {c} = 1; {c} <= 5; {c}++)\n" for c in "ijk")
        source += f"void f{at}(void) {{\n{loops}P[{index}] = 0;\n}}\n"
    setting = inputs.setting("llvm-22", {}, None, None)
    nests = polyloop.read("sums.c", source=source).nests()
    theirs = replayed(nests, f"opt-{version}", setting.model)
    assert [list(map(list, follow(nest._model, setting).runs)) for nest in nests] == theirs
    assert {"".join(runs[-1]) for runs in theirs} == {"kij", "kji"}


@pytest.mark.parametrize("as_ir", [False, True])
@pytest.mark.parametrize("version", [real(22)])
def test_reductions_calls_and_code_between_loops_agree_with_opt(version, as_ir):
    setting = inputs.setting("llvm-22", {"line-size": 64}, None, None)
    program = polyloop.read(CASES / "structure.c")
    if as_ir:
        program = polyloop.read("structure.ll", source=find_opt("opt-22").canonical(program._tree))
    nests, names = program.nests(), Counter()
    for nest, runs in zip(nests, replayed(nests, "opt-22", setting.model), strict=True):
        followed = follow(nest._model, setting)
        assert list(map(list, followed.runs)) == runs, nest.function
        assert not any("wrongly" in decision.unsound for decision in followed.decisions[0])
        names[followed.decisions[0][0].name] += 1
    assert names["Interchanged"] > 12 and len(names) >= 5


@pytest.mark.parametrize(
    ("name", "edit", "remark"),
    [
        ("call", (), "CallInst"),
        ("call", ("(i64)", "(i64) memory(none) nounwind willreturn"), "Interchanged"),
        ("call", ("call void @log_it(i64 %j)", "%m = call i64 @llvm.smax.i64(i64 %i, i64 %j)"), "Interchanged"),
        ("unrotated", (), "ExitingNotLatch"),
        ("register_reduction", (), "Interchanged"),
        ("register_reduction", ("xor i32", "sub i32"), "UnsupportedPHIOuter"),
        ("register_reduction", ("  %i.next =", "  %x = add i32 %s.out, 1\n  %i.next ="), "UnsupportedExitPHI"),
        ("register_reduction", ("  %i.next =", "  %x = load i32, ptr @A\n  %i.next ="), "NotTightlyNested"),
        ("register_reduction", ("[ 0, %outer ]", "[ %i, %outer ]"), "UnsupportedStructureInner"),
        ("register_reduction", ("%j.next, 64", "%j.next, 1"), "InterchangeNotProfitable"),
    ],
)  # fmt: skip
def test_ir_is_judged_as_it_stands(name, edit, remark):
    source = (CASES / f"{name}.ll").read_text().replace(*edit or ("", ""))
    nest, opt = polyloop.read("f.ll", source=source).nest(), shutil.which("opt-22")
    result = polyloop.converge(nest, "llvm-22", options={"line-size": 64}, opt=opt)
    [decision] = result.decisions[0]
    assert (decision.name, decision.unsound) == (remark, "")
    assert not opt or result.opt_runs == result.runs


def test_a_swap_that_polyloop_cannot_confirm_is_no_accusation():
    source = (CASES / "call.ll").read_text().replace("(i64)", "(i64) memory(write)")
    result = polyloop.read("f.ll", source=source).optimize(
        model="llvm-22", options={"line-size": 64}
    )
    assert not result.nests[0].changed
    assert (
        "would allow this swap, which polyloop cannot confirm" in result.nests[0].remarks[0].message
    )


@pytest.mark.parametrize("version", REAL)
def test_opt_confirms_the_cycle_that_the_search_finds(version):
    nest = polyloop.find_cycle(f"llvm-{version}")
    result = polyloop.converge(nest, f"llvm-{version}", opt=f"opt-{version}")
    assert not result.converges
    assert result.opt_runs == result.runs


@pytest.mark.parametrize("version", [real(16)])
def test_a_crash_of_opt_spares_the_other_functions(version):
    source = """float G[128][128][128];
    void crash(long n) {
      for (long i = 0; i < 128; i++) for (long j = 0; j < n; j++) for (long k = 0; k < 128; k++)
        G[j][k][i] = 1;
    }
    void fine(void) { for (long i = 0; i < 9; i++) for (long j = 0; j < 9; j++) G[0][j][i] = 1; }"""
    setting = inputs.setting("llvm-16", {"line-size": 64}, None, None)
    crash, fine = replayed(polyloop.read("f.c", source=source).nests(), "opt-16", setting.model)
    assert "crashes" in crash
    assert fine == [["i", "j"], ["j", "i"], ["j", "i"]]


@pytest.mark.parametrize("edit", EDITS)
def test_each_edit_of_the_stable_model_is_needed(edit):
    nest = case("cycles_22", edit)
    assert not polyloop.converge(nest, "llvm-22").converges
    assert not polyloop.converge(nest, "llvm-22-stable", options={edit: False}).converges
    assert polyloop.converge(nest, "llvm-22-stable").cycles == []


@pytest.mark.parametrize("version", [real(22)])
@pytest.mark.parametrize("edit", EDITS)
def test_opt_has_each_kind_of_cycle(version, edit):
    result = polyloop.converge(case("cycles_22", edit), "llvm-22", opt="opt-22")
    assert result.opt_runs == result.runs


def test_the_stable_model_has_no_cycle_on_generated_nests():
    setting = inputs.setting("llvm-22-stable", None, None, None)
    assert not any(explore(nest._model, setting).cycles for nest in generated(60, varied=True))
