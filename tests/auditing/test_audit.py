"""`polyloop audit`, on the real `opt`."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from cfg.generated_graphs import run_tool
from click.testing import CliRunner
from llvm_ir.compiling import ROOT, loop

import polyloop
from polyloop.cli.main import COMMANDS, cli

SWAP = Path(__file__).with_name("swap.ll")
LINES = "-cache-line-size=64"


def run(*arguments):
    return CliRunner().invoke(cli, ["audit", *map(str, arguments)])


def audit(text, opt, name="a.ll", flags=(LINES,)):
    run_tool(opt, "--version", text="")
    return polyloop.audit(polyloop.read(name, flags, source=text), opt, canonical=True)


def function(name, *arguments, **parts):
    return loop(*arguments, **parts).replace("@f(", f"@{name}(")


def test_an_accusation_needs_a_defined_run():
    inside = "store i64 0, ptr {0}{1}\n%b = getelementptr i8, ptr {0}, i64 1\nload i8, ptr %b{2}"
    tags = """!0 = !{!"root"}\n!1 = !{!"a", !0, i64 0}\n!2 = !{!"b", !0, i64 0}
        !3 = !{!1, !1, i64 0}\n!4 = !{!2, !2, i64 0}"""
    functions = [
        function("plain", inside.format("%p", "", "")),
        function("tagged", inside.format("%p", ", !tbaa !3", ", !tbaa !4"), after=tags),
        function("divides", inside.format("%p", "", "") + "\nsdiv i64 1, %i"),
    ]
    plain, tagged, divides = (a.pairs[1] for a in audit("\n".join(functions), "opt-15"))
    assert {plain.llvm, tagged.llvm, divides.llvm} == {"none"}
    assert (plain.verdict, plain.exact) == ("unsound", "[*]") and "byte 1 of %p" in plain.note
    assert tagged.verdict == "unknown" and tagged.unconfirmed and "metadata" in tagged.note
    assert divides.verdict == "unknown" and "divide by zero" in divides.note


def test_pairs_are_compared_in_llvms_terms():
    source = """
    void downwards(int *a) { for (long i = 90; i > 0; i -= 3) a[i] = a[i + 6]; }
    void triangle(int a[][99]) {
      for (long i = 0; i < 9; i++)
        for (long j = i; j < 20; j++) a[i + 1][j] = a[i][j];
    }
    void within(int *a) { for (long i = 0; i < 9; i++) a[i] *= 3; }
    void overlap(int *a, int *b) { for (long i = 0; i < 9; i++) a[i] = b[i]; }
    void wraps(int *a) { for (long i = 0; i < 300; i++) a[(unsigned char)i] = 0; }
    void indirect(int *a, long *restrict at) { for (long i = 0; i < 9; i++) a[at[i]] = 0; }"""
    found = {a.function: a for a in audit(source, "opt-22", "a.c", ())}
    assert {name: [p.exact for p in a.pairs] for name, a in found.items()} == {
        "downwards": ["none", "[-2]", "none"],
        "triangle": ["none", "[-1 1]", "none"],
        "within": ["none", "[0]", "none"],
        "overlap": ["none", "[*]", "none"],
        "wraps": ["[*]"],
        "indirect": ["none", "none", "[*]"],
    }
    assert [found[name].pairs[1].verdict for name in ("downwards", "overlap")] == ["equal"] * 2
    assert [p.verdict for p in found["triangle"].pairs].count("unsound") == 0
    assert found["indirect"].pairs[2].verdict == "unknown"
    assert (found["triangle"].line, found["triangle"].pairs[0].source_line) == (4, 5)


def test_swaps_are_right_missed_or_wrong():
    source = """
    int A[99][99], B[99][99];
    #define NEST(last) for (long i = 1; i < 9; i++) for (long j = 0; j < (last); j++)
    void taken(void) { NEST(90) B[j][i] = A[j][i]; }
    void triangle(void) { for (long i = 0; i < 99; i++) for (long j = 0; j <= i; j++) A[j][i]++; }
    void skewed(void) { NEST(90) A[j][i] = A[j + 1][i - 1]; }
    void overlap(int (*P)[16], int (*Q)[16]) { NEST(9) P[j][i] = Q[j][i]; }"""
    taken, triangle, skewed, overlap = audit(source, "opt-16", "a.c", ("-mllvm", LINES))
    assert (taken.order, taken.interchange) == (("j", "i"), "right")
    assert triangle.interchange == "missed" and "inner loop structure" in triangle.note
    assert (skewed.order, skewed.interchange) == (("i", "j"), "right")
    assert overlap.interchange == "wrong" and "%Q = %P" in overlap.note


def test_the_status_and_the_json():
    run_tool("opt-22", "--version", text="")
    result = run(SWAP, "--opt", "opt-22", "--json", "--", LINES)
    [nest] = json.loads(result.stdout)["nests"]
    assert result.exit_code == 0 and (nest["function"], nest["line"]) == ("recurrence", 8)
    assert nest["interchange"] == "right" and {p["verdict"] for p in nest["pairs"]} == {"equal"}
    for arguments in (SWAP, "--opt", "no-opt"), (SWAP, "--search"), (SWAP, "--", "-no-such-flag"):
        assert run(*arguments).exit_code == 2


def test_the_search_leaves_a_small_test_that_fails(tmp_path):
    run_tool("opt-15", "--version", text="")
    result = run("--search", "--opt", "opt-15", "--seed", 3695, "--nests", 1, "-o", tmp_path)
    assert result.exit_code == 1, result.output
    [file] = tmp_path.iterdir()
    text = file.read_text()
    assert len(text.splitlines()) < 35
    installed = filter(shutil.which, (f"FileCheck-{version}" for version in range(14, 23)))
    check = next(installed, None) or pytest.skip("FileCheck is not installed")
    line = re.search("RUN: (.*)", text)[1].replace("%s", str(file)).replace("FileCheck", check)
    for opt, status in ("opt-15", 1), ("opt-22", 0):
        done = subprocess.run(line.replace("opt", opt, 1), shell=True, capture_output=True)
        assert done.returncode == status, done.stderr


def test_the_manuals_example(monkeypatch):
    run_tool("opt-16", "--version", text="")
    monkeypatch.chdir(SWAP.parent)
    manual = (ROOT / "docs" / "audit.md").read_text()
    line, shown = re.search(r"(?s)\$ polyloop audit (swap.*?)\n(.*?)```", manual).groups()
    result = run(*shlex.split(line))
    assert (result.exit_code, result.stdout) == (1, shown)


@pytest.mark.parametrize(
    "name", [name for name in COMMANDS if name not in ("study", "models", "cc", "report")]
)
def test_a_command_takes_every_switch_that_it_offers(name, tmp_path):
    """The missing file is then all that is wrong."""
    if name == "audit":
        run_tool("opt-22", "--version", text="")
    command = cli.get_command(None, name)
    switches = [option.opts[-1] for option in command.params if getattr(option, "is_flag", False)]
    files = [str(tmp_path / "missing.c")] * (2 if name in ("verify", "prove") else 1)
    assert "--json" in switches and ("--no-alias" in switches) == (name != "audit")
    for switch in set(switches) - {"--search", "--markdown"}:
        result = CliRunner().invoke(cli, [name, *files, switch])
        assert result.exit_code == 2 and "missing.c" in result.output, (switch, result.output)
