"""Passes in a user's own file or package."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from forms import NESTS, SQUARE, all_compute_the_same
from snippets import nest_of, program_of

import polyloop
from polyloop import study
from polyloop.api.nest import face_of
from polyloop.cli.main import cli
from polyloop.nest import schedule
from polyloop.passes.outside import call

ROOT = Path(__file__).parents[2]
COPY = SQUARE + "A[i][j] = B[j][i];"
WIDE = "unsigned A[4000][4000], B[4000][4000], V[4000], W[4000];\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "blocked.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def opt(body, *arguments):
    Path("kernel.c").write_bytes(program_of(body, head=WIDE)._tree.source)
    return CliRunner().invoke(cli, ["opt", "kernel.c", *arguments])


def test_the_manual_shows_the_example_which_is_short():
    text = Path("blocked.py").read_text()
    assert text in (ROOT / "docs" / "writing-a-pass.md").read_text() and text.count("\n") <= 30


def test_it_runs_from_the_command_line_on_the_nests_that_have_its_loops():
    body = COPY + "\nfor (int k = 0; k < n; k++) V[k] = 1;"
    result = opt(body, "--passes", "blocked.py:blocked(i,j,8)", "--json", "-o", "out.c")
    first, second = json.loads(result.stdout)["nests"]
    assert first["order"] == ["i_tile", "j_tile", "j", "i"] and not second["changed"]
    assert opt(body, "--passes", first["recipe"]).stdout == Path("out.c").read_text()


def test_it_runs_from_python():
    nest = nest_of(COPY)
    result = nest.apply("blocked.py:blocked(i,j,4),widen")
    assert result.recipe == "tile(i@3,j@4,4),interchange(i@3,j@4),widen@3"
    all_compute_the_same(nest, [result])


def test_it_runs_in_a_study_from_the_folder_of_the_experiment_file(folder, monkeypatch):
    kernel = ROOT / "experiments" / "kernels" / "column_scan.c"
    Path("s.toml").write_text(
        f'kernels = "{kernel}"\nsizes = ["small"]\nsamples = 2\ncompilers.cc = "cc -O1"\n'
        'pipelines.mine.passes = "blocked.py:blocked(j,i)"\n'
    )
    monkeypatch.chdir("/")
    frame = study.run(folder / "s.toml", folder / "out")
    [row] = frame[frame["name"] == "mine"].itertuples()
    assert row.status == "ok" and row.speedup != 1


def test_without_arguments_the_model_chooses_among_its_candidates():
    nest = nest_of(SQUARE + "A[j][i] = B[j][i];", head=WIDE)
    result = nest.optimize("blocked.py:blocked")
    assert result.recipe.startswith("tile(") and result.cost() < nest.cost()


def test_an_illegal_one_is_refused_with_a_witness():
    result = opt(NESTS["stencil"], "--passes", "blocked.py:blocked(i,j)", "-o", "out.c")
    assert result.exit_code == 1 and not Path("out.c").exists()
    assert re.search(r"iteration \(i=\d+, j=\d+\) writes A\[", result.stderr)


@pytest.mark.parametrize(
    "tamper, kind",
    [
        (lambda outer, inner: (replace(inner, body=(replace(outer, body=inner.body),)),), "flow"),
        (lambda outer, inner: (outer, replace(outer)), "repeated"),
        (lambda outer, inner: schedule.map_leaves((outer,), lambda _: ()), "dropped"),
    ],
)
def test_what_goes_around_the_public_methods_is_checked_too(tamper, kind):
    def sly(nest):
        [outer] = nest._model.schedule
        return face_of(nest._placed).outward(
            replace(nest._model, schedule=tamper(outer, outer.body[0]))
        )

    nest = nest_of(NESTS["stencil"])
    with pytest.raises(polyloop.Illegal) as refusal:
        call("sly", sly, nest._model, face_of(nest._placed))
    assert refusal.value.witness.kind == kind


@pytest.mark.parametrize(
    "code, text, words",
    [
        ("def f(nest): return None", "mine.py:f", "gave None, which is no form of the nest"),
        ("import polyloop\ndef f(nest): return polyloop.from_isl('{ S[i] : 0 < i < 4 }')", "mine.py:f", "no form of the nest"),
        ("def f(nest):\n  return 1 / 0", "mine.py:f", r"raised ZeroDivisionError at .*mine.py:2"),
        ("def f(nest, a, b): return nest", "mine.py:f(i)", r"write mine.py:f\(a,b\)"),
        ("def f(nest, a): return nest", "mine.py:f", "needs its arguments"),
        ("def f(nest, a: int): return nest", "mine.py:f(i)", "must be a whole number"),
        ("def f(nest): return nest", "mine.py:g", "has no pass named g; it defines f"),
        ("f = 3", "mine.py:f", "must be a function of a nest"),
        ("def f(:", "mine.py:f", "SyntaxError"),
        ("", "absent.py:f", "not a Python file that exists"),
        ("def f(nest, a): return nest.reverse(a)", "mine.py:f(q)", "no nest has the loops"),
    ],
)  # fmt: skip
def test_a_faulty_one_is_named(code, text, words):
    Path("mine.py").write_text(code)
    result = opt(COPY, "--passes", text)
    assert result.exit_code == 2 and re.search(words, result.stderr), result.stderr


def test_an_installed_one_is_found_by_its_name_and_joins_the_moves(folder, monkeypatch):
    (info := folder / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[polyloop.passes]\nby-columns = blocked:blocked\n")
    monkeypatch.syspath_prepend(folder)
    nest = nest_of(COPY)
    assert "by-columns(i,j,16)" in nest.moves()
    assert nest.apply("by-columns(i,j,16)").order == ["i_tile", "j_tile", "j", "i"]
