"""`audit --passes` and `converge --passes`, on the real tools."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from cfg.generated_graphs import run_tool
from click.testing import CliRunner
from llvm_ir.compiling import ROOT, loop

import polyloop
from polyloop.auditing.any_pass import pipeline_of
from polyloop.auditing.passes import judging
from polyloop.auditing.passes.screening import differences
from polyloop.auditing.passes.search import Cause
from polyloop.cli.main import cli
from polyloop.interpret.comparison import compare
from polyloop.languages.llvm.text.parse import parse_module

HERE = Path(__file__).parent
REPORTS = ROOT / "experiments" / "passes" / "reports" / "first"
TIDY = "instcombine<no-verify-fixpoint>,simplifycfg"
JAM = "--", "-allow-unroll-and-jam", "-unroll-and-jam-count=2"


@pytest.fixture(autouse=True)
def _tools():
    if not shutil.which("opt-22"):
        pytest.skip("opt-22 is not installed")


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def function(name, *arguments, **parts):
    text = loop(*arguments, **parts).replace("@f(", f"@{name}(")
    return re.sub(r"(?m)^ +", "", text) + "\n"


def outcomes(text, passes, opt="opt-22", name="a.ll", flags=()):
    found = polyloop.audit_passes(polyloop.read(name, flags, source=text), passes, opt)
    return {one.function: one for one in found}


@pytest.mark.parametrize("page", ["audit-passes", "convergence"])
def test_the_manuals_examples(page, monkeypatch):
    monkeypatch.chdir(HERE)
    manual = (ROOT / "docs" / f"{page}.md").read_text()
    [(line, shown)] = re.findall(r"(?s)\$ polyloop ([^\n]* --passes .*?)\n(.*?)```", manual)
    assert run(*shlex.split(line)).stdout == shown


def test_the_json_has_each_function_and_the_first_pass_at_fault(tmp_path):
    file = tmp_path / "a.ll"
    file.write_text((HERE / "jam.ll").read_text() + "define void @idle() {\n ret void\n}\n")
    passes = "sroa,early-cse," * 4 + "loop-unroll-and-jam,simplifycfg,gvn"
    result = run("audit", file, "--passes", passes, "--opt", "opt-22", "--json", *JAM)
    idle, jammed = json.loads(result.stdout)["passes"]
    assert (result.exit_code, idle["function"], idle["outcome"]) == (1, "idle", "unchanged")
    assert (jammed["file"], jammed["outcome"]) == (str(file), "wrong")
    assert jammed["culprit"] == "loop-unroll-and-jam" and "V[1]" in jammed["note"]


def test_a_pass_may_rely_on_all_the_uses_that_it_sees():
    text = """@only = internal global i32 0
        define void @set(i32 %x) {
          store i32 %x, ptr @only
          ret void
        }
        define internal i32 @twice(i32 %x) noinline {
          %y = add i32 %x, %x
          ret i32 %y
        }
        define i32 @caller() {
          %y = call i32 @twice(i32 4)
          ret i32 %y
        }"""
    found = outcomes(text, "ipsccp,globalopt")
    assert len(found) == 3 and all(one.sound for one in found.values()), found
    assert found["twice"].outcome == "unknown" and found["caller"].outcome in ("proved", "tested")


def test_a_crash_is_laid_to_its_function_alone(tmp_path):
    fake = tmp_path / "opt"
    fake.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec opt-22 "$@"\ntext=$(cat)\n'
        'case "$* $text" in *dce*fatal*) kill -SEGV $$;; esac\necho "$text" | exec opt-22 "$@"\n'
    )
    fake.chmod(0o755)
    text = (
        function("a", "") + function("fatal", "") + function("b", "call void @fatal(ptr %p, i64 1)")
    )
    found = outcomes(text.replace("%at = ", "store i8 0, ptr %p ;"), "dce", str(fake))
    assert [one.outcome for one in found.values()] == ["unchanged", "crash", "unknown"]
    assert "SIGSEGV" in found["fatal"].note and found["b"].note.startswith("on fatal")


def test_poison_that_a_kept_flag_makes_is_wrong():
    run_tool("opt-16", "--version", text="")
    flags = "-mllvm", "-cache-line-size=64"
    text = (REPORTS / "interchange-signed-sum.c").read_text()
    text += text.replace("int f(", "int g(").replace("int total", "unsigned total")
    found = outcomes(text, "loop-interchange", "opt-16", "a.c", flags)
    assert found["f"].outcome == "wrong" and "poison" in found["f"].note
    assert found["g"].outcome in ("proved", "tested")


def test_mlir_may_not_move_code_past_a_call_that_can_write():
    run_tool("mlir-opt-22", "--version", text="")
    text = (REPORTS / "affine-fusion-past-a-call.mlir").read_text()
    [found] = outcomes(
        text, "cse,affine-loop-fusion{mode=producer maximal}", None, "a.mlir"
    ).values()
    assert (found.outcome, found.culprit) == ("wrong", "affine-loop-fusion")


def test_an_interrupt_keeps_what_is_done(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(judging, "judged", interrupted)
    (file := tmp_path / "a.ll").write_text(function("a", "store i8 0, ptr %at") + function("b", ""))
    result = run("audit", file, "--passes", "dce", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["interrupted"]) == (130, True)
    assert [one["function"] for one in found["passes"]] == ["a"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--passes", "no-such-pass"], "no-such-pass"),
        (["--passes", ""], "at least one pass"),
        (["--passes", "dce", "--", "-no-such-flag"], "no-such-flag"),
        (["--passes", "dce", "--function", "g"], "g"),
        (["--passes", "cse", "--opt", "mlir-opt-22"], "cannot read it"),
    ],
)
def test_bad_input(arguments, message):
    for command in ("audit", "converge"):
        result = run(command, HERE / "jam.ll", *arguments)
        assert result.exit_code == 2 and message in result.stderr, result.output


def test_the_interpreter_runs_vectors_and_run_time_tests():
    body = """%from = getelementptr i32, ptr %q, i64 %i
        %to = getelementptr i32, ptr %p, i64 %i
        %x = load i32, ptr %from
        %narrow = trunc i64 %i to i32
        %y = mul i32 %x, %narrow
        store i32 %y, ptr %to"""
    flags = "-force-vector-width=4", "-force-vector-interleave=1"
    pipeline = pipeline_of("loop-vectorize", "opt-22", flags, False)
    before = pipeline.printed(function("f", body, parameters="ptr %p, ptr %q, i64 %n").encode())
    after = pipeline.run(before)
    found = compare(*(parse_module(text.encode(), "a.ll") for text in (before, after)), "f")
    assert not (found.difference or found.doubt) and len(found.agreeing) > 20
    unguarded = re.sub(r"br i1 %diff\S+,", "br i1 false,", after)
    for broken in (after.replace("i32 2, i32 3>", "i32 3, i32 2>"), unguarded):
        assert broken != after and dict(differences(pipeline, before, broken, ["f"]))["f"]


def test_the_search_leaves_a_small_test_that_fails_until_the_pass_refuses(tmp_path):
    given = "--passes", "loop-fusion", "--opt", "opt-22", "--seed", 4, "--nests", 120
    result = run("audit", "--search", *given, "--seconds", 1000, "-o", tmp_path)
    file = tmp_path / "loop-fusion-wrong-1.ll"
    text = file.read_text()
    assert result.exit_code == 1 and text in result.stdout and "Default flags reach it" in text
    assert len([line for line in text.splitlines() if line.startswith("  ")]) < 25
    installed = filter(shutil.which, (f"FileCheck-{version}" for version in range(14, 23)))
    check = next(installed, None) or pytest.skip("FileCheck is not installed")
    line = re.search("RUN: (.*)", text)[1].replace("%s", str(file)).replace("FileCheck", check)
    for passes, status in ("loop-fusion", 1), ("verify", 0):
        own = line.replace("opt", "opt-22", 1).replace("=loop-fusion", f"={passes}")
        assert subprocess.run(own, shell=True, capture_output=True).returncode == status


def test_subscripts_tell_causes_apart_only_where_nothing_else_does():
    coupled, fixed = "a subscript of two counters", "an address that a loop does not change"
    plain, call = Cause("p"), Cause("p", frozenset({"a call", coupled}))
    assert plain.covers(Cause("p", frozenset({fixed}))) and not plain.covers(call)
    assert call.covers(Cause("p", frozenset({"a call", "a select"})))
    assert not call.covers(replace(call, mark="q"))
    assert not Cause("p", frozenset({fixed})).covers(Cause("p", frozenset({coupled})))


def test_a_real_pipeline_cycles_or_grows():
    program = polyloop.read(ROOT / "tests" / "models" / "llvm_cases" / "cycles_22.c")
    [bare], [tidied] = (
        polyloop.converge_passes(program, passes, "opt-22", function="fixed_owners")
        for passes in ("loop-interchange", f"function(loop-interchange,{TIDY})")
    )
    assert (bare.outcome, bare.passes, bare.converges) == ("grows", ("loop-interchange",), False)
    assert (tidied.outcome, tidied.period) == ("cycle", 2)


def test_the_search_for_a_cycle_stores_one(tmp_path):
    given = "--passes", f"function(loop-interchange,{TIDY})", "--opt", "opt-22"
    eager = "--", "-loop-interchange-profitabilities=ignore"
    file = tmp_path / "cycle.ll"
    result = run("converge", "--search", *given, "--nests", 12, "-o", file, "--json", *eager)
    found = json.loads(result.stdout)
    assert result.exit_code == 1 and found["search"]["source"] == file.read_text()
    assert found["passes"][0]["converges"] is False
    assert run("converge", file, "--passes", "dce").exit_code == 0


@pytest.mark.parametrize(
    ("call", "folded", "outcome"),
    [
        ("@sin(double 1.0)", "0.8414709848078966", "unknown"),
        ("@sin(double 1.0)", "0.5", "wrong"),
        ("@sqrt(double 2.0)", "1.4142135623730954", "wrong"),
    ],
)
def test_a_pass_may_round_an_inexact_call_in_its_own_way(call, folded, outcome):
    head = "declare double @sin(double)\ndeclare double @sqrt(double)\ndefine double @f() {\n"
    pipeline = pipeline_of("instcombine", "opt-22", (), False)
    before, after = (
        pipeline.printed(f"{head}{body}\n}}\n".encode())
        for body in (f"%x = call double {call}\nret double %x", f"ret double {folded}")
    )
    assert judging.compared(pipeline, Path("a.ll"), before, after, ["f"])["f"][0] == outcome
