import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import polyloop
from polyloop import limits
from polyloop.cli.main import cli

KERNEL = """float A[1024][1024];
void kernel(int n) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < 1023; j++)
      A[j][i] = A[j + OFFSET][i - 1];
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kernel.c").write_text(KERNEL)
    Path("out.c").write_text("precious")


def run(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def answer(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    document = json.loads(result.stdout)
    assert document["format"] == 1
    return document


COMMON = {"file", "function", "line", "loops", "modelled", "reason"}


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("loops", {"details", "assumptions"}),
        ("deps", {"statements", "dependences", "parallelism", "assumptions"}),
        ("rank", {"orders"}),
        ("opt", {"changed", "order", "remarks", "recipe"}),
    ],
)
def test_the_json_fields(command, fields):
    (nest,) = answer(command, "kernel.c", "-DOFFSET=0")["nests"]
    assert nest.keys() == COMMON | fields
    assert (nest["function"], nest["line"], nest["loops"], nest["reason"]) == (
        "kernel",
        3,
        ["i", "j"],
        None,
    )


def test_deps():
    (found,) = answer("deps", "kernel.c", "-D", "OFFSET=1")["nests"][0]["dependences"]
    assert found.pop("relation").startswith("[n] -> { S0[i, j] -> S0[")
    assert found == {
        "kind": "flow", "array": "A", "source": "S0", "sink": "S0", "loops": ["i", "j"],
        "directions": [["<", ">"]], "distance": [1, -1], "exact": True,
    }  # fmt: skip


def test_rank_puts_the_legal_orders_first():
    orders = answer("rank", "kernel.c", "-DOFFSET=1")["nests"][0]["orders"]
    assert [(o["order"], o["legal"]) for o in orders] == [(["i", "j"], True), (["j", "i"], False)]


def test_opt_prints_only_the_code_and_takes_flags_after_the_dashes():
    result = run(
        "opt", "kernel.c", "--passes", "interchange", "--remarks", "r.yaml", "--", "-DOFFSET=0"
    )
    assert (
        result.stdout
        == polyloop.read("kernel.c", ["-DOFFSET=0"]).nest().interchange("i", "j").to_c()
    )
    assert result.stderr.startswith("kernel.c:3: in kernel: rewritten\n  (i, j) becomes (j, i)")
    (record,) = yaml.compose_all(Path("r.yaml").read_text())
    assert record.tag == "!Passed"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "kernel.c:5:23: use of undeclared identifier 'OFFSET'"),
        (["-DOFFSET=0", "--", "-include", "gone.h"], 2, "with -I"),
        (["-DOFFSET=0", "--function", "other"], 2, "kernel.c:1:1: no function is named other"),
        (["-DOFFSET=0", "--passes", "interchange(i,x)"], 2, "kernel.c:3:3: no nest has the loops"),
        (["-DOFFSET=0", "--passes", "interchnage"], 2, "did you mean interchange"),
        (["-DOFFSET=0", "--passes", "unroll(j,"], 2, "--passes:1:1"),
        (["-DOFFSET=0", "--passes", "unroll(j,two)"], 2, "whole number"),
        (["-DOFFSET=0", "--passes", "interchange(i)"], 2, "interchange(outer,inner)"),
        (["-DOFFSET=0", "--size", "n=big"], 2, "whole number"),
        (["-DOFFSET=0", "--remarks", "kernel.c"], 2, "overwrite"),
        (
            ["-DOFFSET=1", "--passes", "interchange(i,j)"],
            1,
            "kernel.c:3:3: cannot interchange i and j",
        ),
    ],
)
def test_a_failure_has_one_message_and_touches_no_file(arguments, status, message):
    result = run("opt", "kernel.c", "-o", "out.c", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert sorted(os.listdir()) == ["kernel.c", "out.c"]
    assert (Path("out.c").read_text(), Path("kernel.c").read_text()) == ("precious", KERNEL)


def test_an_interrupted_write_leaves_the_old_file(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    assert run("opt", "kernel.c", "-DOFFSET=0", "-o", "out.c").exit_code == 130
    assert sorted(os.listdir()) == ["kernel.c", "out.c"]
    assert Path("out.c").read_text() == "precious"


def test_one_bad_file_does_not_stop_the_rest():
    Path("calls.c").write_text("void g(void); void f(int n) { while (n--) g(); }")
    result = run("opt", ".", "-DOFFSET=0", "-o", "new", "--json")
    summary = json.loads(result.stdout)["summary"]
    assert result.exit_code == 2
    assert summary == {
        "files": 3, "failed": 1, "nests": 2, "modelled": 1, "changed": 1,
        "loops": 3, "loops_modelled": 2, "loops_exact": 2,
        "reasons": [{"reason": "the loop calls ..., whose effects are not known", "nests": 1}],
    }  # fmt: skip
    assert sorted(os.listdir("new")) == ["calls.c", "kernel.c"]


def test_a_compilation_database_gives_the_flags_and_the_patch_applies():
    entry = {
        "directory": os.getcwd(),
        "file": "kernel.c",
        "command": "cc -c -D OFFSET=0 -o kernel.o kernel.c",
    }
    Path("compile_commands.json").write_text(json.dumps([entry]))
    expected = run("opt", "kernel.c", "-DOFFSET=0").stdout
    patch = run("opt", "compile_commands.json", "--diff").stdout_bytes
    subprocess.run(["git", "apply", "-"], input=patch, check=True)
    assert Path("kernel.c").read_text() == expected != KERNEL


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            "".join(f"for (int i{k} = 0; i{k} < n; i{k}++) " for k in range(60)) + "A[0] += 1;",
            "60 deep, over the limit",
        ),
        ("for (int i = 0; i < n; i++) {" + "A[i] += 1;" * 3000 + "}", "statements, over the limit"),
        ("for (int i = 0; i < n; i++) A[i] = " + " + ".join(["A[i]"] * 3000) + ";", "levels deep"),
    ],
    ids=["depth", "statements", "terms"],
)
def test_a_nest_past_a_limit_is_left_alone_with_a_remark(body, reason):
    Path("big.c").write_text(f"void f(int n, float *A) {{ {body} }}")
    nest = answer("opt", "big.c")["nests"][0]
    assert not nest["changed"]
    assert reason in nest["remarks"][0]["message"]


@pytest.mark.parametrize("limit", ["ISL_OPERATIONS", "SECONDS"])
def test_a_nest_past_its_budget_is_left_alone_and_the_next_run_works(limit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, limit, 50 if limit == "ISL_OPERATIONS" else -1)
        nest = answer("opt", "kernel.c", "-DOFFSET=0")["nests"][0]
    assert not nest["changed"]
    assert "budget" in nest["reason"]
    assert answer("opt", "kernel.c", "-DOFFSET=0")["nests"][0]["changed"]


@pytest.mark.parametrize("command", ["loops", "deps", "rank", "opt"])
def test_a_loop_without_statements_gets_an_answer(command):
    Path("empty.c").write_text("int f(int n) { int i; for (i = 0; i < n; i++); return i; }")
    (nest,) = answer(command, "empty.c")["nests"]
    assert nest["modelled"]
    assert command != "opt" or nest["remarks"]
