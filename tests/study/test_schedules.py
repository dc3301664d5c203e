"""Studies over sampled schedules and strategies, and scoring a new model on a stored one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

import polyloop
from polyloop import study
from polyloop.cli.main import cli
from polyloop.measure import build

ROOT = Path(__file__).parents[2]
KERNEL = ROOT / "experiments" / "kernels" / "column_scan.c"
HEAD = f'kernels = "{KERNEL}"\nsizes = ["small"]\nsamples = 2\ncompilers.cc = "cc -O1"\n'


def run(folder, text):
    (folder / "s.toml").write_text(HEAD + text)
    return study.run(folder / "s.toml", folder / "out")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The starter, with fewer schedules, and then without its kernels."""
    folder = tmp_path_factory.mktemp("starter")
    assert CliRunner().invoke(cli, ["study", "init", str(folder)]).exit_code == 0
    spec = folder / "study.toml"
    spec.write_text(spec.read_text().replace("schedules = 8", "schedules = 3"))
    study.run(spec, folder / "out")
    again = CliRunner().invoke(cli, ["study", "run", str(spec), "--out", str(folder / "out")])
    assert "0 new measurements" in again.stdout and "best of five" in again.stdout
    shutil.rmtree(folder / "kernels")
    return folder / "out"


def test_the_data_loads_as_one_frame(stored):
    rows = study.load(stored).query("kind == 'schedule' and kernel == 'column_scan'")
    assert len(rows) == rows["recipe"].nunique() == 3 and rows["regret"].min() == 1
    nest, sizes = polyloop.read(KERNEL).nest(), {"n": 270, "m": 290}
    for _, row in rows.iterrows():
        again = nest.apply(row["recipe"])
        features = {key: row[f"feature.{key}"] for key in again.features()}
        assert features == pytest.approx(again.features(sizes=sizes), rel=1e-6)
        assert row["cost.locality"] == pytest.approx(again.cost(sizes=sizes), rel=1e-6)
        assert min(row["samples"]) <= row["seconds"] <= max(row["samples"])
        assert json.loads(row["machine"])["line_bytes"] == 64 and row["cpu"]


def test_a_model_is_scored_with_no_compiler(stored, monkeypatch):
    monkeypatch.setattr(build, "_compile", None)
    monkeypatch.setenv("PATH", "")
    before, frame = (stored / "results.sqlite").read_bytes(), study.load(stored)
    columns = ["kernel", "recipe", "regret", "regret_of_five", "correlation"]
    own = frame.query("kind == 'model' and name == 'locality'")[columns].reset_index(drop=True)
    assert study.score(stored, "locality")[columns].equals(own)

    rows = frame[frame["kind"] == "schedule"]
    columns = [name for name in rows if name.startswith("feature.")]

    def oracle(scheduled, sign=1):
        gaps = (rows[columns] - list(scheduled.features.values())).abs().sum(axis=1)
        return sign * rows.loc[gaps.idxmin(), "seconds"]

    assert study.score(stored, oracle)["regret"].eq(1).all()
    worst = study.score(stored, oracle, options={"sign": -1})
    assert list(worst["correlation"]) == pytest.approx([-1] * 3)
    assert (stored / "results.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "model, words", [("llvm-16", "gives no costs"), (lambda order: 1 / 0, "ZeroDivisionError")]
)
def test_a_model_that_cannot_rank_is_named(stored, model, words):
    with pytest.raises(polyloop.InputError, match=words):
        study.score(stored, model)


def test_a_model_is_shown_beside_its_rivals_and_paired_with_each(stored):
    arguments = ["study", "score", str(stored), "--model", "locality", "--jobs", "1"]
    lines = CliRunner().invoke(cli, arguments).stdout.splitlines()
    head, _, _, same, other = lines[2:7]
    assert "against the first" in head and not {"truth", "rho"} & set(head.split())
    assert "locality, stored" in same and same.endswith("0:0") and "smallest-stride" in other
    rows = study.score(stored, "mckinley-carr-tseng", rivals=True)
    assert rows["name"].value_counts().tolist() == [3, 3, 3]


def test_init_overwrites_nothing(stored):
    before = (stored.parent / "study.toml").read_text()
    with pytest.raises(polyloop.InputError, match="exists already"):
        study.init(stored.parent)
    assert (stored.parent / "study.toml").read_text() == before
    assert not (stored.parent / "kernels").exists()


def test_a_model_is_scored_on_loop_orders_too(tmp_path):
    frame = run(tmp_path, 'models = ["llvm-22"]')
    [own] = frame[frame["kind"] == "model"].itertuples()
    [again] = study.score(tmp_path / "out", "llvm-22").itertuples()
    assert (again.order, again.regret) == (own.order, own.regret)


def test_strategies_are_compared_at_each_budget(tmp_path):
    frame = run(tmp_path, 'strategies = ["random"]\nevaluations = [0, 3]')
    rows = frame[frame["kind"] == "pipeline"]
    assert list(rows["evaluations"]) == [0, 3] and rows["speedup"].iloc[0] == 1
    assert "Strategies at an equal budget" in (tmp_path / "out" / "summary.md").read_text()
    assert (tmp_path / "out" / "evaluations.svg").exists()


def test_an_unroll_model_is_timed_and_has_no_regret(tmp_path):
    frame = run(tmp_path, '[[ablate]]\nmodel = "size-budget"\nsweep = { budget = [8] }')
    rows = frame[frame["name"].str.startswith("size-budget")]
    assert list(rows["kind"]) == ["pipeline"] * 2 and rows["speedup"].notna().all()
    assert rows["regret"].isna().all() and rows["seconds"].nunique() == 2


def test_a_store_of_the_first_release_opens_whole():
    folder = ROOT / "experiments" / "results" / "shapes"
    with closing(sqlite3.connect(f"file:{folder}/results.sqlite?mode=ro", uri=True)) as store:
        cursor = store.execute("SELECT * FROM results")
        columns, count = [c[0] for c in cursor.description], len(cursor.fetchall())
    frame = study.load(folder)
    assert (
        "recipe" not in columns and list(frame)[: len(columns)] == columns and len(frame) == count
    )
    with pytest.raises(polyloop.InputError, match="run the study once more"):
        study.score(folder, "locality")


def test_sampled_schedules_of_format_1_keep_their_features_and_samples():
    rows = study.load(ROOT / "experiments" / "results" / "fresh-schedules").query(
        "kind == 'schedule'"
    )
    timed = rows.dropna(subset="seconds")
    assert len(timed) > 500 and timed[["feature.depth", "samples", "command"]].notna().all(
        axis=None
    )
