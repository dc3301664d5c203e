"""A failure costs one file, and says what it was."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import polyloop
from polyloop.cli.main import cli
from polyloop.processes import Crash, each

KERNEL = """float A[512][512];
void {name}(int n) {{
  for (int {i} = 0; {i} < n; {i}++)
    for (int j = 0; j < n; j++)
      A[j][{i}] += 1;
}}
"""
# A model runs in the same process as the libraries, so it can fail as they do.
MODEL = """
import ctypes, os, resource, signal, sys, time

def cost(order):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    names = str(order)
    if "segv" in names: ctypes.string_at(0)
    if "abort" in names: os.abort()
    if "killed" in names: os.kill(os.getpid(), signal.SIGKILL)
    if "waits" in names: print("waiting", flush=True); time.sleep(600)
    return 1
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("model.py").write_text(MODEL)
    kernel("good")


def kernel(name):
    Path(f"src/{name}.c").write_text(KERNEL.format(name=f"f_{name}", i=f"i_{name}"))


def run(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def command(*arguments):
    return [sys.executable, "-m", "polyloop", *arguments, "--model", "model.py:cost"]


def test_a_crash_in_a_folder_costs_one_file():
    for name in "abort", "killed", "segv", "sound":
        kernel(name)
    done = subprocess.run(command("opt", "src", "-o", "out", "--json"), capture_output=True)
    errors = json.loads(done.stdout)["errors"]
    assert done.returncode == 2
    assert [error.split(":")[0] for error in errors] == [
        "src/abort.c",
        "src/killed.c",
        "src/segv.c",
    ]
    assert "SIGABRT" in errors[0] and "lack of memory" in errors[1] and "SIGSEGV" in errors[2]
    assert sorted(os.listdir("out")) == ["good.c", "sound.c"]


def note_and_fail_if_odd(number):
    with open("log", "a") as log:
        log.write(f"{number}\n")
    return os._exit(3) if number % 2 else -number


@pytest.mark.parametrize("workers", [1, 5])
def test_no_item_runs_twice_however_many_workers_die(workers):
    results = dict(each(note_and_fail_if_odd, range(8), workers))
    assert results == {n: Crash(3) if n % 2 else -n for n in range(8)}
    assert sorted(map(int, Path("log").read_text().split())) == list(range(8))


def test_a_crash_on_one_file_is_a_message():
    kernel("segv")
    done = subprocess.run(
        command("opt", "src/segv.c", "-o", "out.c"), capture_output=True, text=True
    )
    assert done.returncode == 2 and not Path("out.c").exists()
    assert done.stderr.startswith("src/segv.c: the process that handled it crashed (SIGSEGV)")


@pytest.mark.parametrize("target", ["src/waits.c", "src"])
@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)]
)
def test_stopping_the_command_stops_its_children(target, sent, status):
    kernel("waits")
    with subprocess.Popen(
        command("opt", target),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline() == b"waiting\n"
        process.send_signal(sent)
        # The pipe ends only once every process that holds it has.
        assert b"Traceback" not in process.communicate(timeout=120)[1]
        assert process.returncode == status


@pytest.mark.parametrize("path", ["loop", "loop/a.svg", "src/good.c/a.svg", "x" * 300])
@pytest.mark.parametrize(
    "arguments",
    [
        "opt src/good.c -o PATH",
        "opt src -o PATH",
        "opt src/good.c --remarks PATH",
        "opt src/good.c --machine PATH",
        "opt PATH",
        "loops PATH",
        "misses src/good.c --plot PATH",
        "converge src/good.c --svg PATH",
        "study run PATH --out out",
        "study run study.toml --out PATH",
    ],
)
def test_a_path_that_cannot_be_is_named(arguments, path):
    Path("loop").symlink_to("loop")
    result = run(*arguments.replace("PATH", path).split())
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{path}: cannot use the path: ")


@pytest.mark.parametrize("path", ["loop", "src", "none/out.c", "nul\0.c"])
def test_a_bad_path_is_an_input_error_in_python(path):
    Path("loop").symlink_to("loop")
    with pytest.raises(polyloop.InputError, match="cannot write the file"):
        polyloop.read("src/good.c").optimize("interchange").write(path)
    assert Path("loop").is_symlink()


@pytest.mark.parametrize("path", ["src", "none/remarks.yaml"])
def test_no_code_is_written_if_the_remarks_cannot_be(path):
    result = run("opt", "src/good.c", "-o", "out.c", "--remarks", path)
    assert result.exit_code == 2 and result.stderr.startswith(f"{path}: cannot write")
    assert not Path("out.c").exists()


def test_a_bad_path_inside_the_output_folder_costs_one_file():
    kernel("other")
    Path("out").mkdir()
    Path("out/good.c").symlink_to("good.c")
    result = run("opt", "src", "-o", "out", "--passes", "interchange")
    assert result.exit_code == 2 and "out/good.c: cannot write the file" in result.stderr
    assert Path("out/other.c").is_file()


@pytest.mark.parametrize("tool", ["git apply", "patch -p1"])
@pytest.mark.parametrize(
    ("build", "spelling", "is_repository"),
    [
        ("project/build", "../src/good.c", False),
        ("project/build/debug", "ABSOLUTE", True),
        ("elsewhere", "../project/src/good.c", True),
        ("project/build", "link/good.c", False),
    ],
)
def test_a_patch_from_a_build_folder_applies_at_the_top(
    tool, build, spelling, is_repository, tmp_path, monkeypatch
):
    top, build = tmp_path / "project", tmp_path / build
    top.mkdir()
    source = Path("src").rename(top / "src") / "good.c"
    if is_repository:
        subprocess.run(["git", "init", "-q", top], check=True)
    build.mkdir(parents=True)
    (build / "link").symlink_to(source.parent)
    file = spelling.replace("ABSOLUTE", str(source))
    entry = {"directory": str(build), "file": file, "command": f"cc -c {file}"}
    (build / "compile_commands.json").write_text(json.dumps([entry]))
    monkeypatch.chdir(build)
    expected = polyloop.read(file).optimize("interchange")
    result = run("opt", "compile_commands.json", "--diff", "--passes", "interchange")
    assert result.stdout_bytes == expected.diff() and f"apply the patch in {top}" in result.stderr
    subprocess.run(tool.split(), input=result.stdout_bytes, cwd=top, check=True)
    assert expected.changed and source.read_bytes() == expected.code
