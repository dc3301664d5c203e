"""`opt --verify` writes only what has been found the same, by tests or by a proof."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from llvm_ir.compiling import to_ir

import polyloop
from polyloop.cli.main import cli
from polyloop.proof import prover

KERNEL = """void f(int n, unsigned A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[j][i] += 3u * i + j;
}
"""
# `next` breaks its promise, so the order of its calls matters although polyloop is told otherwise.
LIAR = """
define i32 @next() memory(none) willreturn nounwind noinline optnone {
  %old = load volatile i32, ptr @count
  %new = add i32 %old, 1
  store volatile i32 %new, ptr @count
  ret i32 %old
}
@count = global i32 0
@A = global [8 x [8 x i32]] zeroinitializer
define void @f() noinline optnone {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %at = getelementptr [8 x i32], ptr @A, i64 %j, i64 %i
  %v = call i32 @next()
  store i32 %v, ptr %at
  %j.next = add nsw i64 %j, 1
  %more = icmp slt i64 %j.next, 8
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add nsw i64 %i, 1
  %again = icmp slt i64 %i.next, 8
  br i1 %again, label %outer, label %done
done:
  ret void
}
"""
TRAPPING = KERNEL.replace("{\n", "{\n  __builtin_trap();\n", 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("src/good.c").write_text(KERNEL)


@pytest.fixture
def liar():
    to_ir("", "O0")  # which skips the test where there is no clang
    Path("src/liar.ll").write_text(LIAR)


def opt(*arguments):
    command = [sys.executable, "-m", "polyloop", "opt", "--verify", "--passes", "interchange(i,j)"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def test_code_that_passes_is_written():
    done = opt("src/good.c", "-o", "out.c")
    assert done.returncode == 0 and "src/good.c: same" in done.stdout
    assert (
        Path("out.c").read_bytes() == polyloop.read("src/good.c").optimize("interchange(i,j)").code
    )


@pytest.mark.parametrize("output", [("-o", "out.ll", "--remarks", "r.yaml"), ("--diff",), ()])
def test_code_that_differs_goes_nowhere(liar, output):
    done = opt("src/liar.ll", *output)
    assert (done.returncode, done.stdout) == (1, "")
    assert "nothing is written, since the verdict is different" in done.stderr
    assert [path.name for path in Path().iterdir()] == ["src"]


def test_in_a_folder_each_file_has_its_own_verdict(liar):
    done = opt("src", "-o", "out", "--json")
    found = [(nest["verified"], nest["changed"]) for nest in json.loads(done.stdout)["nests"]]
    assert done.returncode == 1 and found == [("same", True), ("different", False)]
    assert [path.name for path in Path("out").iterdir()] == ["good.c"]


def test_python_writes_nothing_either(liar):
    result = polyloop.read("src/liar.ll").optimize("interchange(i,j)")
    with pytest.raises(polyloop.Differs, match=r"out\.ll is not written: different"):
        result.write("out.ll", verify=True)
    assert not Path("out.ll").exists()
    for rewritten in (result, result.nests[0]):
        with pytest.raises(polyloop.Differs, match="different"):
            rewritten.verify()


@pytest.mark.parametrize(
    ("file", "is_proved", "status", "words"),
    [
        ("good.c", False, 0, "no proof of f: too hard"),
        ("trap.c", False, 2, "nothing is written, since the verdict is inconclusive"),
        ("trap.c", True, 0, "proved for every input: f\n  not tested: "),
        ("liar.ll", True, 1, "internal error: f was also proved equivalent"),
    ],
)
def test_a_proof_stands_in_for_tests_but_never_against_them(
    liar, monkeypatch, file, is_proved, status, words
):
    def attempts(first, second, functions, **_):
        return (
            prover.Attempt(name, is_proved, "" if is_proved else "too hard") for name in functions
        )

    monkeypatch.setattr(prover, "attempts", attempts)
    Path("src/trap.c").write_text(TRAPPING)
    output = Path(f"out-{file}")
    options = ["--verify", "--passes", "interchange(i,j)", "-o", str(output)]
    result = CliRunner().invoke(cli, ["opt", f"src/{file}", *options])
    assert (result.exit_code, output.exists()) == (status, not status) and words in result.output
