"""`polyloop converge` and `polyloop models`."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from polyloop.cli.main import cli

CASES = Path(__file__).parents[1] / "models" / "llvm_cases"
ENDLESS = CASES / "06_scan_plus_transpose.c"


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def test_endless_interchange_is_status_1():
    result = run("converge", ENDLESS, "--model", "llvm-22", "--json")
    (nest,) = json.loads(result.stdout)["nests"]
    assert (result.exit_code, nest["converges"]) == (1, False)
    assert nest["runs"] == [["i", "j"], ["j", "i"], ["i", "j"]]
    assert [swap["rule"] for swap in nest["swaps"]] == ["vectorize", "instorder"]
    assert nest["starts"]["cycles"] == [[["i", "j"], ["j", "i"]]]
    assert run("converge", ENDLESS, "--model", "llvm-15").exit_code == 0


def test_a_nest_without_a_model_has_no_answer(tmp_path):
    path = tmp_path / "f.c"
    path.write_text("volatile int v; void f(void) { for (int i = 0; i < 9; i++) v = i; }")
    result = run("converge", path, "--json")
    (nest,) = json.loads(result.stdout)["nests"]
    assert (result.exit_code, nest["modelled"], nest["converges"]) == (0, False, None)


def test_search_stores_a_file_that_cycles(tmp_path):
    found, drawing = tmp_path / "cycle.c", tmp_path / "cycle.svg"
    result = run("converge", "--search", "--model", "llvm-15", "-o", found, "--svg", drawing)
    assert result.exit_code == 1
    assert result.stdout.startswith(found.read_text())
    assert "j,i" in drawing.read_text()
    assert run("converge", found, "--model", "llvm-15").exit_code == 1


def test_search_without_a_result(tmp_path):
    result = run("converge", "--search", "--nests", 3, "--json", "-o", tmp_path / "cycle.c")
    assert (result.exit_code, json.loads(result.stdout)["search"]["found"]) == (0, False)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(
    not (shutil.which("opt-22") and shutil.which("clang-22")), reason="needs LLVM 22"
)
def test_side_by_side():
    assert (
        "opt-22 agrees" in run("converge", ENDLESS, "--model", "llvm-22", "--opt", "opt-22").stdout
    )
    assert (
        "opt-22 differs" in run("converge", ENDLESS, "--model", "llvm-15", "--opt", "opt-22").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either FILES or --search"),
        ([ENDLESS, "--search"], "either FILES or --search"),
        ([ENDLESS, "-o", "x.c"], "-o stores the nest that --search finds"),
        ([ENDLESS, "--opt", "opt-0"], "cannot find opt-0"),
        ([ENDLESS, "--model", "llvm-22", "--set", "size=1"], "no option size"),
        ([ENDLESS, ENDLESS, "--svg", "x.svg"], "one file"),
    ],
)
def test_usage(arguments, message):
    result = run("converge", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_drawing_cannot_replace_the_source(tmp_path):
    path = Path(shutil.copy(ENDLESS, tmp_path))
    assert run("converge", path, "--svg", path).exit_code == 2
    assert path.read_text() == ENDLESS.read_text()


def test_models():
    listed = {
        model["name"]: model for model in json.loads(run("models", "--json").stdout)["models"]
    }
    assert {"locality", "llvm-15", "llvm-16", "llvm-22", "llvm-22-stable"} <= set(listed)
    assert all(model["summary"] and model["kind"] != "broken" for model in listed.values())
    assert "--set line-size=0" in run("models", "llvm-16").stdout
