"""Run or resume a study."""

from __future__ import annotations

import math
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from polyloop.errors import InputError, PolyloopError
from polyloop.locality.machine import Machine
from polyloop.processes import in_order
from polyloop.progress import tracked
from polyloop.study.conditions import conditions_table
from polyloop.study.contenders import Contender, contenders, study_machine
from polyloop.study.dataset import Detail, frame_of, read_results, save
from polyloop.study.export import export
from polyloop.study.kernels import find_kernels, generated_kernel
from polyloop.study.plan import Case, plan_kernel, remaining_work, sample_key, stored_batch
from polyloop.study.results import ResultRow, case_rows
from polyloop.study.sampling import Judged, judged, sampled
from polyloop.study.spec import read_spec
from polyloop.study.store import FILE, Generated, Store, open_store
from polyloop.study.subject import Subject
from polyloop.study.summary import summary_tables
from polyloop.study.table import ReportTable
from polyloop.study.workers import run_locally, run_on_cluster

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
    progress: bool = False,
) -> StudyOutcome:
    """Measure what `out` lacks, score the models afresh, and export the results."""
    deadline = time.monotonic() + time_limit
    if scheduler and prepare:
        raise InputError("--prepare builds on this host, so it cannot be used with --scheduler")
    spec = read_spec(path)
    text = path.read_text(encoding="utf-8-sig")
    machine = study_machine(spec, path)
    models, pipelines = contenders(spec, path, machine)
    kernels = find_kernels(spec, path) + [generated_kernel(spec, n) for n in range(spec.generated)]
    subjects = [Subject(kernel, spec) for kernel in kernels]
    shared = [path.parent / name for name in spec.reuse if (path.parent / name / FILE).exists()]
    with open_store(out) as store:
        for folder in [*shared, *reuse]:
            if folder.resolve() != out.resolve():
                store.adopt(folder)
        packages = store.begin_run(text, spec.seed)
        jobs = jobs or os.cpu_count() or 1
        drawn = _drawn(subjects, store, frozen, jobs, progress)
        has_orders = bool(models) and not spec.schedules
        plans = [
            list(plan_kernel(subject, machine, pipelines, store, frozen, has_orders, own))
            for subject, own in tracked(
                progress, "generating", zip(subjects, drawn, strict=True), len(subjects)
            )
        ]
        works = [work for cases in plans if (work := remaining_work(cases, spec, store))]
        steps = (
            run_on_cluster(works, scheduler, progress)
            if scheduler and works
            else run_locally(works, out / EXECUTABLES, jobs, not prepare, progress)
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
        rows, details = _scored(plans, drawn, models, machine, store, jobs, progress)
        save(store.connection, out, frame_of(rows), details, subjects, machine)
        frame = read_results(out)
        tables = [
            *summary_tables(frame, spec.seed),
            conditions_table(spec, cases, machine, store, packages),
        ]
        export(out, frame, tables, spec.title or path.stem, text, kernels, spec.seed)
    return StudyOutcome(frame, tables, measured)


def _drawn(
    subjects: Sequence[Subject], store: Store, frozen: bool, jobs: int, progress: bool
) -> list[Generated]:
    """Each kernel's sampled schedules."""
    wanted = [
        s for s in subjects if s.spec.schedules and not (frozen and store.sample(sample_key(s)))
    ]
    drawn = in_order(sampled, wanted, jobs)
    for at, sample in enumerate(tracked(progress, "sampling", drawn, len(wanted))):
        store.save_sample(sample_key(wanted[at]), sample)
    return [store.sample(sample_key(subject)) for subject in subjects]


def _scored(
    plans: Sequence[Sequence[Case]],
    drawn: Sequence[Generated],
    models: Sequence[Contender],
    machine: Machine,
    store: Store,
    jobs: int,
    progress: bool,
) -> tuple[list[ResultRow], list[Detail]]:
    def judge(at: int) -> Mapping[str, Judged]:
        subject = plans[at][0].subject
        recipes = [recipe for recipe, code in drawn[at].items() if isinstance(code, bytes)]
        return judged(subject, recipes if subject.spec.schedules else None, models, machine)

    rows, details = [], []
    for at, sizes in enumerate(
        tracked(progress, "scoring", in_order(judge, range(len(plans)), jobs), len(plans))
    ):
        for case in plans[at]:
            own = sizes[case.size]
            found = list(case_rows(case, store, models, own.predictions))
            rows += found
            for truth, (contest, entrants) in case.contests.items():
                batch = stored_batch(store, contest)
                keys = {e.name: e.build.key for e in entrants if not isinstance(e.build, str)}
                details += [
                    Detail(row, batch.id, keys[row.recipe], own.numbers[row.recipe])
                    for row in found
                    if batch
                    and row.truth == truth
                    and row.kind == "schedule"
                    and row.recipe in own.numbers
                ]
    return rows, details
