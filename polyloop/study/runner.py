"""Run or resume a study."""

from __future__ import annotations

import math
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from polyloop.errors import InputError, PolyloopError
from polyloop.study.conditions import conditions_table
from polyloop.study.contenders import Contender, load_models, load_pipelines, study_machine
from polyloop.study.export import export, store_results
from polyloop.study.kernels import find_kernels, generated_kernels
from polyloop.study.plan import Case, plan_kernel, remaining_work
from polyloop.study.progress import Progress
from polyloop.study.results import ResultRow, case_rows
from polyloop.study.schedule import run_locally, run_on_cluster
from polyloop.study.spec import read_spec
from polyloop.study.store import FILE, Store, open_store
from polyloop.study.subject import Subject
from polyloop.study.summary import summary_tables
from polyloop.study.table import ReportTable

EXECUTABLES = ".executables"


class Unfinished(PolyloopError):
    """The study stopped early, as asked. Running it again resumes it."""


@dataclass(frozen=True)
class StudyOutcome:
    """`measured` counts the checks, simulations and batches of timings that this run added."""

    frame: pd.DataFrame
    tables: Sequence[ReportTable]
    measured: int


def run_study(
    path: Path,
    out: Path,
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
    time_limit: float = math.inf,
    prepare: bool = False,
    frozen: bool = False,
    reuse: Sequence[Path] = (),
    show_progress: bool = False,
) -> StudyOutcome:
    """Measure what `out` lacks, score the models afresh, and export the results."""
    deadline, progress = time.monotonic() + time_limit, Progress(show_progress)
    if scheduler and prepare:
        raise InputError("--prepare builds on this host, so it cannot be used with --scheduler")
    spec = read_spec(path)
    text = path.read_text(encoding="utf-8-sig")
    machine = study_machine(spec, path)
    models, pipelines = load_models(spec, path, machine), load_pipelines(spec, path, machine)
    kernels = [*find_kernels(spec, path), *generated_kernels(spec)]
    subjects = [Subject(kernel, spec) for kernel in kernels]
    shared = [path.parent / name for name in spec.reuse if (path.parent / name / FILE).exists()]
    with open_store(out) as store:
        for folder in [*shared, *reuse]:
            if folder.resolve() != out.resolve():
                store.adopt(folder)
        packages = store.begin_run(text, spec.seed)
        plans = [
            list(plan_kernel(subject, machine, pipelines, store, frozen))
            for subject in progress.track("generating", subjects, len(subjects))
        ]
        works = [work for cases in plans if (work := remaining_work(cases, spec, store))]
        steps = (
            run_on_cluster(works, scheduler, progress)
            if scheduler and works
            else run_locally(
                works, out / EXECUTABLES, jobs or os.cpu_count() or 1, not prepare, progress
            )
        )
        measured, total = 0, sum(map(len, works))
        with closing(steps):
            for record in steps:
                if record:
                    store.save(record)
                    measured += 1
                if time.monotonic() > deadline:
                    break
        if measured < total:
            raise Unfinished(f"{total - measured} measurements are left; run again to resume")
        shutil.rmtree(out / EXECUTABLES, ignore_errors=True)

        cases = [case for plan in plans for case in plan]
        scoring = progress.track("scoring", cases, len(cases))
        rows = [row for case in scoring for row in _scored(case, models, store)]
        frame = store_results(rows, store.connection)
        tables = [
            *summary_tables(frame, spec.seed),
            conditions_table(spec, cases, machine, store, packages),
        ]
        export(out, frame, tables, spec.title or path.stem, text, kernels, spec.seed)
    return StudyOutcome(frame, tables, measured)


def _scored(case: Case, models: Sequence[Contender], store: Store) -> list[ResultRow]:
    sizes = case.kernel.sizes[case.size]
    predictions = [(model, case.subject.predict(model, sizes)) for model in models]
    misses = {
        order: case.subject.predicted_misses(order, sizes, task.machine)
        for order, task in case.simulations.items()
    }
    return list(case_rows(case, store, predictions, misses))
