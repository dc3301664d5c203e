"""From generated programs to labels, a table, and a model that is fitted to them."""

import runpy
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

import polyloop
from polyloop import study
from polyloop.cli.main import cli
from polyloop.study import dataset, labelling, training

ROOT = Path(__file__).parents[2]
MIX = {"families": ["reduction"], "levels": ["L3"], "types": ["float"]}
SPEC = f"""generated = 2
seed = 4
mix = {{ {", ".join(f"{key} = {value}" for key, value in MIX.items())}, composed = 0 }}
schedules = 4
visited = 0.5
samples = 2
compilers.cc = "cc -O1"
"""
STAGES = """void f(int n, float A[restrict n][n], float B[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) A[i][j] *= 2;
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) B[i][j] = 0.5f * (B[i][j - 1] + A[i][j]);
}"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    (folder / "s.toml").write_text(SPEC)
    study.run(folder / "s.toml", folder / "out", jobs=1)
    return folder / "out"


def test_a_label_says_where_it_is_from_and_how_it_was_checked(stored):
    rows = study.load(stored).query("kind == 'schedule'")
    assert (
        len(rows) == 8
        and set(rows["check"]) == {"exact"}
        and set(rows["origin"]) == {"search", "drawn"}
    )
    kernels = {kernel.name: kernel for kernel in polyloop.generate(2, 4, **MIX, composed=0)}
    for _, row in rows.iterrows():
        kernel = kernels[row["kernel"]]
        nest = kernel.program.joined().nest().apply(row["recipe"])
        assert nest.cost(sizes=kernel.sizes) == pytest.approx(row["cost.locality"], rel=1e-6)
    assert "8 times of 8 schedules" in (stored / "summary.md").read_text()


def test_the_store_has_no_code_and_few_bytes(stored):
    assert b"void kernel" not in (stored / "results.sqlite").read_bytes()
    with closing(sqlite3.connect(stored / "results.sqlite")) as store:
        [(size,)] = store.execute("SELECT sum(length(record)) FROM labels")
        assert size < 8 * 400 and not store.execute("SELECT * FROM variants").fetchall()


def test_labels_are_taken_over_and_a_partial_run_reports_what_is_done(stored, tmp_path):
    (spec := tmp_path / "s.toml").write_text(
        f'reuse = ["{stored}"]\n' + SPEC.replace("= 2\nseed", "= 3\nseed")
    )
    with pytest.raises(polyloop.PolyloopError, match="1 measurements are left"):
        study.run(spec, tmp_path / "out", time_limit=0)
    frame = study.run(spec, tmp_path / "out", time_limit=0, partial=True)
    assert frame["seconds"].equals(study.load(stored)["seconds"])


def test_a_store_of_other_programs_is_refused(stored, monkeypatch):
    usual = dataset.generated_kernel
    monkeypatch.setattr(dataset, "generated_kernel", lambda spec, number: usual(spec, number + 1))
    with pytest.raises(polyloop.InputError, match="generates another"):
        study.score(stored, "locality")


def test_the_table_has_each_schedule_as_a_tree(stored, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    assert study.export(stored, tmp_path / "a.parquet", jobs=1) == 8
    for row in parquet.read_table(tmp_path / "a.parquet").to_pylist():
        nest = polyloop.read("a.c", source=row["source"]).joined().nest().apply(row["recipe"])
        assert row["feature.depth"] == pytest.approx(
            nest.features(sizes=dict(row["sizes"]))["depth"]
        )
        assert len(row["loops"]) == nest.outline().count("for ") and row["command"] == "cc -O1"
        for body in row["bodies"]:
            depth, at = 0, body["parent"]
            while at >= 0:
                depth, at = depth + 1, row["loops"][at]["parent"]
            assert all(len(access["strides"]) == depth for access in body["accesses"])
    with pytest.raises(polyloop.InputError, match="must end in"):
        study.export(stored, stored / "results.sqlite")


def test_a_model_is_fitted_to_a_stored_study(stored, tmp_path):
    pytest.importorskip("lightgbm")
    words = ["study", "train", str(stored), "-o", str(tmp_path / "trees")]
    assert "holds another study" in CliRunner().invoke(cli, words).stderr
    assert "8 labels of 2 programs" in CliRunner().invoke(cli, [*words, "--seconds", "0"]).stdout
    nest = polyloop.read("f.c", source=STAGES).nest()
    assert nest.cost("learned", options={"trees": str(tmp_path / "trees")}) > 0
    with pytest.raises(polyloop.InputError, match="cannot be trained"):
        study.train(stored, tmp_path / "other", model="locality")


def test_training_labels_programs_and_adds_to_them(tmp_path, monkeypatch):
    def mine(order):
        return 1

    mine.fit = lambda rows: ",".join(rows["kernel"].unique())
    monkeypatch.setattr(
        training, "_TEXT", training._TEXT.replace("schedules = 13", "schedules = 1")
    )
    monkeypatch.setattr(training, "_PROGRAM_SECONDS", 1000)
    for compiler, names in (("cc -O1", "generated-1-0"), (None, "generated-1-0,generated-1-1")):
        study.train(tmp_path, tmp_path / "fit", seconds=1000, compiler=compiler, model=mine, jobs=1)
        assert (tmp_path / "fit").read_text() == names
    with pytest.raises(polyloop.InputError, match="labels of `cc -O1`"):
        study.train(tmp_path, tmp_path / "fit", compiler="cc -O2", model=mine)


def decided(study, decision, count=9):
    study.edit(
        'models = ["locality", "source-order"]', f'decision = "{decision}"\nschedules = {count}'
    )
    return study.run(jobs=1).frame


def test_rules_for_fusion_choose_among_the_ways_to_fuse(study):
    study.add_kernel("stages", STAGES)
    shutil.copy(ROOT / "experiments" / "fusion.py", study.folder)
    study.append('models.a.model = "fusion.py:always"\nmodels.n.model = "fusion.py:never"')
    study.append(
        'models.s.model = "fusion.py:shared_arrays"\nmodels.v.model = "fusion.py:keep_vectors"'
    )
    frame = decided(study, "fuse(*,*)")
    ways = frame[frame["kind"] == "schedule"]
    assert [recipe.count("fuse") for recipe in ways["recipe"]] == [0, 1, 2] and ways[
        "seconds"
    ].notna().all()
    # The kernel `scan` has nothing to fuse, so it counts for no model.
    models = frame[frame["kind"] == "model"]
    assert [recipe.count("fuse") for recipe in models["recipe"]] == [2, 0, 2, 0]
    assert set(models["status"]) == {"ok"} and models["regret"].ge(1).all()
    assert len(polyloop.study.score(study.out, "locality")) == 1


def test_a_decision_may_name_its_own_values_and_be_verified_in_full(study):
    study.append("verify = true")
    rows = decided(study, "unroll(*,3),unroll(*,5)", 2).query("kind == 'schedule'")
    assert (
        list(rows["recipe"]) == ["", "unroll(i@4,3)"] and rows["check"].iloc[1] == "verify, exact"
    )


def test_a_kernel_that_kills_its_process_is_a_failure_and_no_obstacle(study, monkeypatch):
    monkeypatch.setattr(labelling.Labelling, "_chosen", lambda _: labelling.os._exit(3))
    [row] = decided(study, "unroll").query("kind == 'schedule'").itertuples()
    assert row.status == "refused" and "ended early" in row.message and study.run().measured == 0


def test_the_example_is_a_gymnasium_environment():
    checker = pytest.importorskip("gymnasium.utils.env_checker")
    path = ROOT / "examples" / "environment.py"
    environment = runpy.run_path(path)["Scheduling"](polyloop.generate(1, 4, **MIX, composed=0))
    checker.check_env(environment, skip_render_check=True)
    environment.reset()
    *_, is_stopped, _, info = environment.step(1)
    assert info["recipe"] and not is_stopped and len(path.read_text().splitlines()) <= 40
