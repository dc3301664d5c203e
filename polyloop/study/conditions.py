"""The table of hardware, compilers and versions that a study's results rest on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from polyloop.locality.machine import Machine
from polyloop.study.plan import Case, stored_batch
from polyloop.study.records import Labelled
from polyloop.study.spec import Spec
from polyloop.study.store import Store
from polyloop.study.table import ReportTable


def conditions_table(
    spec: Spec,
    cases: Sequence[Case],
    records: Sequence[Labelled],
    machine: Machine,
    store: Store,
    packages: dict[str, str],
) -> ReportTable:
    contests = (contest for case in cases for contest, _ in case.contests.values())
    batches = [batch for contest in contests if (batch := stored_batch(store, contest))]
    versions = {timed.command: timed.version for batch in batches for timed in batch.timed}
    versions |= {record.command: record.version for record in records}
    cpus = sorted({*(batch.cpu for batch in batches), *(record.cpu for record in records)})
    commands = [
        pair for table in (spec.compilers, *spec.baselines.values()) for pair in table.items()
    ]
    caches = "; ".join(f"{c.name} {c.bytes >> 10} KiB, {c.ways} ways" for c in machine.cache)
    widths = f"{machine.line_bytes}-byte lines; {machine.vector_bytes}-byte vectors"
    rows = [
        *(("CPU", cpu) for cpu in cpus),
        ("machine", f"{caches}; {widths}"),
        *((name, f"{command} ({versions[command]})") for name, command in commands),
        *([("samples", f"geometric mean of {spec.samples} processes")] if cpus else []),
        *_labelling(records),
        ("seed", str(spec.seed)),
        ("packages", ", ".join(f"{name} {version}" for name, version in packages.items())),
    ]
    return ReportTable(
        "Conditions", "What these results rest on.", ["what", "value"], rows, labels=2
    )


def _labelling(records: Sequence[Labelled]) -> Iterator[tuple[str, str]]:
    checks, spent, schedules = Counter[str](), dict[str, float](), 0
    for record in records:
        by_schedule = list(zip(*record.labels.values(), strict=True))[2:]
        checks.update(label.check for own in by_schedule for label in own if label.seconds)
        schedules += sum(any(label.seconds for label in own) for own in by_schedule)
        spent |= {stage: spent.get(stage, 0) + own for stage, own in record.spent.items()}
    if hours := sum(spent.values()) / 3600:
        counts = ", ".join(f"{count:,} {check}" for check, count in checks.most_common())
        yield "labels", f"{checks.total():,} times of {schedules:,} schedules; checks: {counts}"
        rates = f"{checks.total() / hours:,.0f} labels of {schedules / hours:,.0f} schedules"
        stages = ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in spent.items())
        yield "labelling", f"{rates} in an hour of processor time; {stages}"
