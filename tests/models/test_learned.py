"""The learned model, and the command that trains it."""

import subprocess
import sys
from pathlib import Path

import pytest

import polyloop
from polyloop import study

pytest.importorskip("lightgbm")

ROOT = Path(__file__).parents[2]
SIZES = {"n": 700}
SOURCE = """void f(int n, float A[restrict n][n], float B[restrict n][n], float x[restrict n]) {
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] += B[i][j] * x[i]; }"""


@pytest.fixture(scope="module")
def nest():
    return polyloop.read("f.c", source=SOURCE).nest()


@pytest.mark.parametrize("terms", [False, True])
def test_it_prefers_rows_to_columns_in_a_new_kernel(nest, terms):
    columns, rows = (
        version.cost("learned", sizes=SIZES, options={"terms": terms})
        for version in (nest, nest.interchange("j", "i"))
    )
    assert 0 < 2 * rows < columns


def test_it_drives_a_strategy(nest):
    best = nest.optimize(model="learned", strategy="beam", sizes=SIZES, limits={"evaluations": 20})
    assert best.order[-1] == "j"


def test_trees_for_other_inputs_are_refused(nest):
    options = {"terms": True, "trees": str(ROOT / "models" / "trees.txt")}
    with pytest.raises(polyloop.PolyloopError, match="other features"):
        nest.cost("learned", sizes=SIZES, options=options)


def test_training_on_the_stored_study_gives_trees_that_rank_as_the_stored_ones(nest, tmp_path):
    command = [sys.executable, ROOT / "experiments" / "learned.py", "--out", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    fresh = {"trees": str(tmp_path / "trees_with_terms.txt")}
    for drawn in nest.sample(3):
        stored = drawn.cost("learned", sizes=SIZES)
        assert drawn.cost("learned", sizes=SIZES, options=fresh) == pytest.approx(stored, rel=0.2)


def test_the_stored_study_has_what_training_needs():
    frame = study.load(ROOT / "experiments" / "results" / "schedules")
    timed = frame[frame["kind"] == "schedule"].dropna(subset=["seconds", "feature.depth"])
    assert timed.groupby(["kernel", "recipe"]).ngroups >= 2000
    assert timed["kernel"].nunique() >= 40
