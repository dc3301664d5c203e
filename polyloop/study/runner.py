"""Run or resume a study."""

from __future__ import annotations

import math
import os
import shutil
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from polyloop.cost.loading import DEFAULT, load_model
from polyloop.errors import InputError, PolyloopError
from polyloop.locality.machine import Machine
from polyloop.processes import in_order
from polyloop.progress import tracked
from polyloop.study.conditions import conditions_table
from polyloop.study.contenders import Contender, contenders, study_machine
from polyloop.study.dataset import frame_of, read_results, save
from polyloop.study.kernels import find_kernels, generated_kernel
from polyloop.study.labelling import Labelling
from polyloop.study.plan import Case, plan_kernel, remaining_work
from polyloop.study.records import Labelled, Numbers, Record
from polyloop.study.report import write_report
from polyloop.study.results import ResultRow, case_rows
from polyloop.study.sampling import Judged, judged, stored_prediction
from polyloop.study.spec import read_spec
from polyloop.study.store import FILE, Store, open_store
from polyloop.study.subject import Subject
from polyloop.study.summary import summary_tables
from polyloop.study.table import ReportTable
from polyloop.study.work import Work
from polyloop.study.workers import label_locally, run_locally, run_on_cluster

EXECUTABLES = ".executables"


class Unfinished(PolyloopError):
    """The study stopped early, as asked. Running it again resumes it."""


@dataclass(frozen=True)
class StudyOutcome:
    """`measured` counts the checks, simulations, batches and labellings that this run added."""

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
    partial: bool = False,
    reuse: Sequence[Path] = (),
    progress: bool = False,
) -> StudyOutcome:
    """Measure what `out` lacks, score the models afresh, and export the results.

    With `partial`, kernels that are not done when the time is up are left out of the results.
    """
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
        if frozen and spec.schedules and store.has_samples and not store.label_keys():
            raise InputError(
                f"--frozen cannot keep the schedules in {out}, which has format 1\n"
                "  help: `study score` reads them as they are; run the study in another folder"
            )
        for folder in [*shared, *reuse]:
            if folder.resolve() != out.resolve():
                store.adopt(folder)
        packages = store.begin_run(text, spec.seed)
        jobs = jobs or os.cpu_count() or 1
        has_orders = bool(models) and not spec.schedules
        plans = [
            list(plan_kernel(subject, machine, pipelines, store, frozen, has_orders))
            for subject in tracked(progress, "generating", subjects, len(subjects))
        ]
        compilers = tuple(spec.compilers if spec.schedules else ())
        wanted = [Labelling(spec, kernel, machine, compilers) for kernel in kernels]
        works, tasks = _remaining(plans, wanted, store)
        if scheduler and (works or tasks):
            measured = _saved(
                run_on_cluster([*works, *tasks], scheduler, progress), store, deadline
            )
        else:
            steps = run_locally(works, out / EXECUTABLES, jobs, not prepare, progress)
            measured = _saved(steps, store, deadline)
            labels = label_locally([] if prepare else tasks, jobs, deadline, progress)
            measured += _saved(labels, store, math.inf)
        if left := sum(map(len, works)) + sum(len(task.compilers) for task in tasks) - measured:
            unfinished = {
                work.kernel.name for own in _remaining(plans, wanted, store) for work in own
            }
            done = [at for at, kernel in enumerate(kernels) if kernel.name not in unfinished]
            if not (partial and done):
                raise Unfinished(f"{left} measurements are left; run again to resume")
            plans, wanted = [plans[at] for at in done], [wanted[at] for at in done]
        shutil.rmtree(out / EXECUTABLES, ignore_errors=True)

        subjects = [plan[0].subject for plan in plans]
        keys = [{compiler: task.key(compiler) for compiler in compilers} for task in wanted]
        labelled = [
            {c: record for c, key in own.items() if (record := store.labelled(key))} for own in keys
        ]
        rows = _scored(plans, labelled, models, machine, store, jobs, progress)
        save(store.connection, out, frame_of(rows), subjects, keys, machine)
        frame = read_results(out)
        cases = [case for plan in plans for case in plan]
        records = [record for own in labelled for record in own.values()]
        tables = [
            *summary_tables(frame, spec.seed),
            conditions_table(spec, cases, records, machine, store, packages),
        ]
        kernels = [subject.kernel for subject in subjects]
        write_report(out, frame, tables, spec.title or path.stem, text, kernels, spec.seed)
    return StudyOutcome(frame, tables, measured)


def _remaining(
    plans: Sequence[Sequence[Case]], wanted: Sequence[Labelling], store: Store
) -> tuple[list[Work], list[Labelling]]:
    works = (remaining_work(cases, cases[0].subject.spec, store) for cases in plans)
    known = store.label_keys()
    tasks = (
        replace(task, compilers=tuple(c for c in task.compilers if task.key(c) not in known))
        for task in wanted
    )
    return list(filter(None, works)), [task for task in tasks if task.compilers]


def _saved(steps: Generator[Record | None], store: Store, deadline: float) -> int:
    """How many records there were."""
    count = 0
    with closing(steps):
        for record in steps:
            if record:
                store.save(record)
                count += 1
            if time.monotonic() > deadline:
                break
    return count


def _scored(
    plans: Sequence[Sequence[Case]],
    labelled: Sequence[Mapping[str, Labelled]],
    models: Sequence[Contender],
    machine: Machine,
    store: Store,
    jobs: int,
    progress: bool,
) -> list[ResultRow]:
    """With no model to score, no recipe is replayed, and the default one has its stored costs."""
    is_sampled = bool(plans[0][0].subject.spec.schedules)
    stored = [Contender(DEFAULT, load_model(), machine)] if is_sampled and not models else []

    def judge(at: int) -> Mapping[str, Judged]:
        subject, records = plans[at][0].subject, labelled[at].values()
        if stored:
            numbers = {size: own for record in records for size, own in record.numbers.items()}
            return {
                size: Judged([stored_prediction(DEFAULT, numbers.get(size, {}))], {})
                for size in subject.kernel.sizes
            }
        if not is_sampled:
            return judged(subject, None, models)
        recipes = list(dict.fromkeys(recipe for record in records for recipe in record.origins))
        # A subject keeps its nests, and there may be thousands, so a copy is used.
        return judged(replace(subject), recipes, models, machine)

    rows: list[ResultRow] = []
    judgements = in_order(judge, range(len(plans)), 1 if stored else jobs)
    for at, sizes in enumerate(tracked(progress, "scoring", judgements, len(plans))):
        for case in plans[at]:
            predictions = zip(stored or models, sizes[case.size].predictions, strict=True)
            rows += case_rows(case, store, labelled[at], list(predictions))
        for record in () if stored else labelled[at].values():
            store.save(_renewed(record, sizes))
    return rows


def _renewed(record: Labelled, sizes: Mapping[str, Judged]) -> Labelled:
    """With this run's features and costs. The default model's stay, unless it took part."""

    def numbers(old: Numbers, new: Numbers) -> Numbers:
        is_kept = f"cost.{DEFAULT}" not in new
        return {k: v for k, v in old.items() if is_kept and k.split(".")[1] == DEFAULT} | new

    fresh = {
        size: {recipe: numbers(old, sizes[size].numbers[recipe]) for recipe, old in own.items()}
        for size, own in record.numbers.items()
    }
    return replace(record, numbers=fresh)
