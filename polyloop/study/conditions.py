"""The table of hardware, compilers and versions that a study's results rest on."""

from __future__ import annotations

from collections.abc import Sequence

from polyloop.locality.machine import Machine
from polyloop.study.plan import Case, stored_batch
from polyloop.study.spec import Spec
from polyloop.study.store import Store
from polyloop.study.table import ReportTable


def conditions_table(
    spec: Spec, cases: Sequence[Case], machine: Machine, store: Store, packages: dict[str, str]
) -> ReportTable:
    contests = (contest for case in cases for contest, _ in case.contests.values())
    batches = [batch for contest in contests if (batch := stored_batch(store, contest))]
    versions = {timed.command: timed.version for batch in batches for timed in batch.timed}
    commands = [
        pair for table in (spec.compilers, *spec.baselines.values()) for pair in table.items()
    ]
    caches = "; ".join(f"{c.name} {c.bytes >> 10} KiB, {c.ways} ways" for c in machine.cache)
    widths = f"{machine.line_bytes}-byte lines; {machine.vector_bytes}-byte vectors"
    rows = [
        *(("CPU", cpu) for cpu in sorted({batch.cpu for batch in batches})),
        ("machine", f"{caches}; {widths}"),
        *((name, f"{command} ({versions[command]})") for name, command in commands),
        *([("samples", f"geometric mean of {spec.samples} processes")] if batches else []),
        ("seed", str(spec.seed)),
        ("packages", ", ".join(f"{name} {version}" for name, version in packages.items())),
    ]
    return ReportTable(
        "Conditions", "What these results rest on.", ["what", "value"], rows, labels=2
    )
