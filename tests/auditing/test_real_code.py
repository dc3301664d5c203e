"""`audit` on what the compiler's own pipeline makes, on LoopAccessAnalysis, and on two builds."""

import json
import re
import shlex
from pathlib import Path

import pytest
from cfg.generated_graphs import run_tool
from click.testing import CliRunner
from llvm_ir.compiling import ROOT

import polyloop
from polyloop.auditing import function, nests
from polyloop.cli import audit_nests
from polyloop.cli.main import cli

HERE = Path(__file__).parent
LINES = "-mllvm", "-cache-line-size=64"
CAUSES = """#include <stdlib.h>
double A[900][900], B[900][900], x[900];
#define NEST for (long i = 1; i < 899; i++) for (long j = 1; j < 899; j++)
void aliasing(double (*P)[900], double (*Q)[900]) { NEST P[j][i] = 2 * Q[j][i]; }
void subscripts(long n, long m) { for (long i = 0; i < n; i++) for (long j = 0; j < m; j++) A[j][i] *= 2; }
void analysis(void) { NEST A[j][i] = 2 * A[j][i / 2]; }
void legality(void) { NEST A[j][i] = 2 * A[j][899 - i]; }
void form(void) { for (long i = 0; i < 900; i++) for (long j = 0; j <= i; j++) A[j][i] *= 2; }
void siblings(void) { for (long t = 0; t < 900; t++) { NEST A[j][i] *= 2; for (long k = 0; k < 900; k++) x[k] += A[k][t]; } }
static void taken(void) { for (long i = 0; i < 24; i++) for (long j = 0; j < 70; j++) A[j][i] = B[j][i]; }
void caller(void) { taken(); }
void *library(void *key, size_t n, int (*order)(const void *, const void *)) {
  return bsearch(key, x, n, 8, order);
}
"""


@pytest.fixture(autouse=True)
def tools():
    for tool in ("opt-22", "clang-22"):
        run_tool(tool, "--version", text="")


def run(*arguments):
    return CliRunner().invoke(cli, ["audit", *map(str, arguments)])


def build(folder, flags="", edit="cat"):
    """An `opt-22` with more flags, whose messages pass through a filter."""
    opt = folder / "patched"
    opt.write_text(f'#!/bin/sh\n{{ opt-22 "$@" {flags} 2>&1 >&3 | {edit} >&2; }} 3>&1\n')
    opt.chmod(0o755)
    return str(opt)


def test_misses_are_ranked_with_their_causes(tmp_path):
    (file := tmp_path / "a.c").write_text(CAUSES)
    found = json.loads(run(file, "--opt", "opt-22", "--json", "--", "-O2", *LINES).stdout)
    causes = {miss["function"]: miss["cause"] for miss in found["missed"]}
    assert causes == {
        name: name
        for name in ("aliasing", "subscripts", "analysis", "legality", "form", "siblings")
    }
    gains = [miss["gain"] for miss in found["missed"]]
    assert gains == sorted(gains, reverse=True) and gains[0] > gains[-1] >= 1.25
    [taken] = (nest for nest in found["nests"] if nest["within"] == "caller")
    assert (taken["function"], taken["line"], taken["order"]) == ("taken", 10, ["j", "i"])
    assert taken["interchange"] == "right" and taken["speedup"] > 1.25
    assert "library" not in {nest["within"] or nest["function"] for nest in found["nests"]}
    notes = {nest["function"]: nest["note"] for nest in found["nests"]}
    assert "the load from Q on line 4 and the store to P on line 4 may overlap" in notes["aliasing"]


def test_the_rule_that_said_no_is_named():
    source = """double A[900][900];
    void f(void) {
      for (long i = 0; i < 880; i++) for (long j = 0; j < 900; j++) A[j][i + 16] = 2 * A[j][i];
    }"""
    flags = "-mllvm", "-loop-interchange-profitabilities=vectorize,cache"
    [nest] = polyloop.audit(polyloop.read("a.c", flags, source=source), "opt-22")
    assert (nest.miss.cause, nest.miss.why) == ("profit", "its rule `vectorize` said no")


def test_loops_of_one_name_are_told_apart_and_a_miss_is_timed():
    source = """double A[900][900], x[900];
    void good(void) {
      for (long t = 0; t < 200; t++) {
        for (long j = 0; j < 200; j++) for (long k = 0; k < 200; k++) A[j][k] = A[j][k] * x[j] + t;
        for (long j = 0; j < 200; j++) x[j] = A[199 - j][j];
      }
    }
    void bad(void) { for (long i = 0; i < 200; i++) for (long j = 0; j <= i; j++) A[j][i] *= 2; }"""
    good, bad = polyloop.audit(polyloop.read("a.c", source=source), "opt-22", time=True)
    assert (good.loops, good.interchange) == (("t", "j", "k", "j"), "right")
    assert bad.miss.order == ("j", "i") and bad.miss.measured.ratio > 0


def test_fortran_keeps_its_names_and_its_outer_loop(tmp_path):
    run_tool("flang-22", "--version", text="")
    source = """subroutine scale(a, n)
      real(8) a(900, 900)
      do i = 1, n
        do j = 1, n
          a(i, j) = 2 * a(i, j)
        end do
      end do
    end"""
    (file := tmp_path / "a.f90").write_text(source)
    [nest] = polyloop.audit(polyloop.read(file), "opt-22", function="scale")
    assert nest.miss.order == ("j", "i")
    assert (nest.function, nest.line, nest.interchange) == ("scale", 3, "missed")


def test_large_nests_keep_the_pairs_with_a_store(monkeypatch):
    monkeypatch.setattr(function, "_FEW_PAIRS", 2)
    source = "void f(int *a) { for (long i = 0; i < 900; i++) a[i] = a[i + 900] + a[i + 1800] * a[i + 2700]; }"
    program = polyloop.read("a.c", source=source)
    [brief], [whole] = (polyloop.audit(program, "opt-22", function=name) for name in (None, "f"))
    assert [pair.sink_name for pair in brief.pairs] == ["store to a"] * 4
    assert (brief.unchecked_pairs, len(whole.pairs), whole.unchecked_pairs) == (6, 10, 0)
    monkeypatch.setattr(nests, "_MOST_ACCESSES", 3)
    [unasked] = polyloop.audit(program, "opt-22")
    assert (unasked.pairs, unasked.unchecked_pairs) == ((), 10)


def test_an_interrupt_keeps_what_was_found(monkeypatch):
    def cut(*arguments, found=audit_nests.audited_nests):
        yield next(found(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(audit_nests, "audited_nests", cut)
    result = run(HERE / "lanes.ll", "--opt", "opt-22", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["interrupted"], len(found["nests"])) == (130, True, 1)


@pytest.mark.parametrize(
    ("edit", "unsound"),
    [
        ("cat", set()),
        ("sed 's/width of 128 bits/width of 256 bits/'", {"distance"}),
        ("sed 's/Report: unsafe dependent.*/Memory dependences are safe/'", {"carried"}),
        ("sed 's/High: ((4 . %n) + %from)/High: ((2 * %n) + %from)/'", {"copy"}),
        ("sed '/Comparing group/d'", {"copy"}),
    ],
)
def test_planted_answers_of_loop_access_analysis_are_found(tmp_path, edit, unsound):
    found = polyloop.audit(polyloop.read(HERE / "lanes.ll"), build(tmp_path, edit=edit))
    verdicts = {nest.function: nest.vectors[0].verdict for nest in found}
    expected = dict.fromkeys(("copy", "distance", "carried"), "equal")
    assert verdicts == expected | dict.fromkeys(unsound, "unsound")
    assert all("both touch byte" in nest.vectors[0].note for nest in found if not nest.sound)


def test_two_builds_list_only_what_changed(tmp_path):
    (file := tmp_path / "a|b.c").write_text(
        """double A[900][900];
        #define NEST for (long i = 1; i < 24; i++) for (long j = 1; j < 70; j++)
        void good(void) { NEST A[i][j] *= 2; }
        void same(void) { NEST A[j][i] = A[j + 1][i - 1]; }
        void lone(void) { for (long i = 0; i < 900; i++) A[i][0] *= 2; }"""
    )
    eager = build(tmp_path, "-loop-interchange-profitabilities=ignore")
    [change] = changes = polyloop.compare_builds(polyloop.read(file), "opt-22", eager)
    assert (change.function, change.old, change.new) == ("good", "keeps the order", "gives j, i")
    assert (change.effect, change.new_verdict) == ("slower", "missed") and change.gain < 0.8
    assert changes.sound and "a\\|b.c:3 | good |" in changes.to_markdown()
    assert not polyloop.compare_builds(polyloop.read(HERE / "lanes.ll"), "opt-22", "opt-22")


def test_two_builds_with_passes(tmp_path):
    unrolling = build(tmp_path, "-unroll-count=2 -unroll-runtime")
    program = polyloop.read(HERE / "lanes.ll")
    [change] = polyloop.compare_builds(
        program, "opt-22", unrolling, passes="loop-unroll", function="carried"
    )
    assert (change.old, change.new) == ("changes it", "changes it otherwise")
    assert change.new_verdict in ("proved", "tested")


def test_the_manuals_two_builds(monkeypatch):
    run_tool("opt-16", "--version", text="")
    monkeypatch.chdir(HERE)
    manual = (ROOT / "docs" / "audit-builds.md").read_text()
    line, shown = re.search(r"(?s)\$ polyloop audit (.*?)\n(.*?)```", manual).groups()
    result = run(*shlex.split(line))
    assert (result.exit_code, result.stdout) == (0, shown)
