import csv
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pandas as pd
import pytest
from click.testing import CliRunner

import polyloop.study
from polyloop.cli.main import cli
from polyloop.errors import InputError
from polyloop.study.runner import Unfinished, run_study
from polyloop.study.subject import Subject

SAMPLES = "SELECT * FROM samples"


def by_name(frame, column, truth="cc"):
    rows = frame[frame["truth"] == truth]
    return dict(zip(rows["name"], rows[column], strict=True))


def test_every_order_is_measured_and_each_choice_is_charged(study):
    study.edit("n = 40", "n = 700")
    study.append("simulate = true")
    frame = study.run().frame
    orders, seconds = by_name(frame, "order"), by_name(frame, "seconds")
    assert (orders["locality"], orders["source-order"]) == ("i j", "j i")
    best = min(seconds["i j"], seconds["j i"])
    assert by_name(frame, "regret")["source-order"] == pytest.approx(seconds["j i"] / best)
    assert by_name(frame, "regret", "L1 misses")["locality"] == 1
    assert by_name(frame, "regret", "L1 misses")["source"] > 4
    # The source, its control and the other order, twice each.
    assert len(study.query(SAMPLES)) == 6
    pd.testing.assert_frame_equal(polyloop.study.load(study.out), frame)
    assert len(pd.read_csv(study.out / "results.csv")) == len(frame)


def test_a_change_invalidates_only_what_it_touches(study):
    (study.folder / "step.h").write_text("#define STEP 1\n")
    study.add_kernel("other", '#include "step.h"\n' + (study.folder / "scan.c").read_text())
    study.edit("i - 1", "i - STEP", "other.c")
    study.append('compilers.fast = "cc -O2"')
    assert study.run().measured == 2 + 4  # Checks and batches.
    study.edit('"source-order"', '"llvm-16"')
    assert study.run().measured == 0
    study.edit("-O2", "-O3")
    assert study.run().measured == 2
    study.edit("1", "0", "step.h")
    assert study.run().measured == 1 + 2
    assert run_study(study.spec, study.folder / "next", reuse=[study.out]).measured == 0


def test_a_killed_run_resumes(study):
    for size in range(41, 48):
        study.append(f"sizes.s{size} = {{ n = {size} }}")
    code = f"import polyloop.study as s; s.run({str(study.spec)!r}, {str(study.out)!r})"
    process = subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(study.folder)}
    )
    before = []
    while not before and process.poll() is None:
        time.sleep(0.02)
        with suppress(sqlite3.OperationalError):
            before = study.query(SAMPLES)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    before = study.query(SAMPLES)
    assert study.run().measured == 8 - len(before) // 6
    after = study.query(SAMPLES)
    assert set(before) <= set(after) and len(after) == 8 * 6


def test_preparing_times_nothing(study):
    with pytest.raises(Unfinished):
        study.run(prepare=True)
    assert study.query("SELECT status FROM checks") == [("ok",)]
    assert not study.query(SAMPLES)


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("S[i][j] -= ", "different"),
        ("no C at all ", "build-failed"),
        # Endless only where it is timed, so that it gets past `verify`.
        ('if (!getenv("ASAN_OPTIONS")) for (;;) {} else S[i][j] += ', "timeout"),
    ],
)
def test_a_faulty_variant_gets_a_status_and_no_time(study, monkeypatch, fault, status):
    source = (study.folder / "scan.c").read_text()
    faulty = "#include <stdlib.h>\n" + source.replace("S[i][j] += ", fault)
    variants = {"j i": source.encode(), "i j": faulty.encode()}
    monkeypatch.setattr(Subject, "generate", lambda _: variants)
    study.append("timeout = 1")
    frame = study.run().frame
    assert by_name(frame, "status")["i j"] == by_name(frame, "status")["locality"] == status
    assert frame.loc[frame["order"] == "i j", ["seconds", "regret"]].isna().all(axis=None)
    assert len(study.query(SAMPLES)) == 4


def test_a_broken_model_and_an_unmodelled_kernel_lower_coverage(study):
    (study.folder / "mine.py").write_text("def cost(order):\n    return 1 / 0\n")
    study.add_kernel("calls", "int rand(void); void f(int n, int *p) { while (n--) *p = rand(); }")
    study.edit('"source-order"', '"mine.py:cost"')
    outcome = study.run()
    (table,) = (table for table in outcome.tables if table.title.startswith("Behaviour"))
    coverage = {row[0]: row[table.header.index("coverage")] for row in table.rows}
    assert coverage == {"locality": "1/2", "mine.py:cost": "0/2"}
    assert "ZeroDivisionError" in (study.out / "summary.md").read_text()


def test_a_pipeline_is_timed_against_other_builds_of_the_source(study):
    study.edit(
        'models = ["locality", "source-order"]', 'pipelines.swap.passes = "interchange(j,i)"'
    )
    study.append('baselines.cc.rival = "cc -O2"')
    outcome = study.run()
    seconds = by_name(outcome.frame, "seconds")
    assert seconds.keys() == {"source", "control", "rival", "swap"}
    expected = f"{seconds['rival'] / seconds['swap']:.2f}"
    assert outcome.tables[0].rows[1][:3] == ["cc", "swap", "rival"]
    assert outcome.tables[0].rows[1][3].startswith(expected)


def test_a_survey_needs_no_compiler(study):
    study.spec.write_text('kernels = "*.c"\ngenerated = 2\nstarts = "all"\nmodels = ["llvm-22"]')
    study.append('\nmix = "regular"')
    study.add_kernel(
        "scan",
        """int A[100][100], B[100][100];
        void f(void) {
          for (int i = 0; i < 100; i++)
            for (int j = 1; j < 100; j++) A[i][j] = A[i][j - 1] + B[j][i];
        }""",
    )
    frame = study.run().frame
    assert list(frame["kernel"]) == ["scan", "nest-0", "nest-1"]
    assert not frame["converges"][0]


def test_the_terminal_shows_the_kernels_outside_the_test_split_too(study):
    study.add_kernel("other")
    (study.folder / "kernels.toml").write_text('[other]\nsplit = "test"')
    study.edit('compilers.cc = "cc -O1"', "simulate = true")
    shown = (
        CliRunner().invoke(cli, ["study", "run", str(study.spec), "--out", str(study.out)]).stdout
    )
    assert "Regret on 1 test kernels" in shown and "Regret on all 2 kernels" in shown


def test_names_stay_text(study):
    name = "=1+1 <script>$_{$ & 'x'; y"
    (study.folder / "scan.c").rename(study.folder / f"{name}.c")
    study.edit("void", "/* </pre><script> */ void", f"{name}.c")
    study.append('title = "<script>"')
    assert set(study.run().frame["status"]) == {"ok"}
    page = (study.out / "report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page and "http" not in page
    with (study.out / "results.csv").open() as file:
        assert {row["kernel"] for row in csv.DictReader(file)} == {f"'{name}"}


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE mine (x)", "is not a polyloop study"),
        (
            "CREATE TABLE t (x); PRAGMA application_id = 1886157164; PRAGMA user_version = 9",
            "format 9",
        ),
    ],
)
def test_another_database_is_left_alone(study, script, message):
    study.out.mkdir()
    path = study.out / "results.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        study.run()
    assert path.read_bytes() == before
