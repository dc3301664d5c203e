"""Join measurements and predictions into one table. docs/experiments.md describes its columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from polyloop.measure.timing import noise_between, typical_time
from polyloop.study.contenders import Contender
from polyloop.study.plan import Case, Entrant, stored_batch
from polyloop.study.records import Batch, Labelled
from polyloop.study.statistics import rank_correlation
from polyloop.study.store import Store
from polyloop.study.subject import Prediction

CHOICES = ("order", "schedule")
"""The kinds of row among which a model chooses."""


@dataclass(frozen=True)
class ResultRow:
    """One variant's measurement, or one model's choice, for a kernel, a size and a truth."""

    kernel: str
    sort: str
    split: str
    size: str
    truth: str
    kind: str
    name: str
    order: str = ""
    status: str = "ok"
    seconds: float | None = None
    misses: int | None = None
    predicted: float | None = None
    regret: float | None = None
    speedup: float | None = None
    noise: float | None = None
    verdict: str = ""
    correlation: float | None = None
    tied: bool | None = None
    converges: bool | None = None
    model_seconds: float | None = None
    base: str = ""
    message: str = ""
    recipe: str = ""
    regret_of_five: float | None = None
    evaluations: int | None = None
    check: str = ""
    origin: str = ""

    @property
    def measured(self) -> float | None:
        # An order with no misses counts as one, so that ratios exist.
        return self.seconds if self.misses is None else max(self.misses, 1)


def case_rows(
    case: Case,
    store: Store,
    labelled: Mapping[str, Labelled],
    predictions: Sequence[tuple[Contender, Prediction]],
) -> Iterator[ResultRow]:
    """All but the rows that `label_rows` gives, which are not stored twice."""
    kernel = case.kernel
    blank = ResultRow(kernel.name, kernel.sort, kernel.split, case.size, "", "", "")
    truths: dict[str, list[ResultRow]] = {compiler: [] for compiler in labelled}
    for compiler, (contest, entrants) in case.contests.items():
        batch = stored_batch(store, contest)
        assert batch is not None
        timed = _timed_rows(replace(blank, truth=compiler), entrants, batch)
        truths[compiler] = [replace(r, evaluations=case.budgets.get(r.name)) for r in timed]
    for row in _simulated_rows(blank, case, store):
        truths.setdefault(row.truth, []).append(row)
    for truth, measured in (truths or {"": []}).items():
        own = replace(blank, truth=truth)
        labels = label_rows(own, labelled[truth]) if truth in labelled else []
        # Those were timed in other rounds, so only their speed-ups compare.
        best = max((row.speedup or 0 for row in labels if row.kind == "schedule"), default=0)
        rows = _compared(measured, best)
        yield from rows
        if case.subject.spec.decision and not any(row.kind == "schedule" for row in labels):
            continue  # There was nothing to decide.
        for contender, prediction in predictions:
            yield model_row(own, contender, prediction, [*labels, *rows])


def label_rows(blank: ResultRow, record: Labelled) -> list[ResultRow]:
    if record.problem:
        return [
            replace(blank, kind="schedule", name="s0", status="refused", message=record.problem)
        ]
    source, control, *_ = labels = record.labels[blank.size]
    is_timed = source.seconds and control.seconds
    blank = replace(
        blank, noise=noise_between(source.seconds, control.seconds) if is_timed else None
    )
    rows = [replace(blank, kind=kind, name=kind) for kind in ("source", "control")]
    for number, (recipe, origin) in enumerate(record.origins.items()):
        check = labels[2 + number].check
        how = f"verify, {check}" if check and record.is_verified else check
        rows.append(
            replace(
                blank, kind="schedule", name=f"s{number}", recipe=recipe, origin=origin, check=how
            )
        )
    return _compared([
        replace(row, status=own.status, message=own.message, seconds=_typical(own.seconds))
        for row, own in zip(rows, labels, strict=True)
    ])  # fmt: skip


def _typical(samples: Sequence[float]) -> float | None:
    return typical_time(samples) if samples else None


def _timed_rows(blank: ResultRow, entrants: Sequence[Entrant], batch: Batch) -> list[ResultRow]:
    timed = {t.key: t for t in batch.timed}
    rows, samples = list[ResultRow](), {}
    for entrant in entrants:
        order = entrant.name if entrant.kind == "order" else ""
        row = replace(blank, kind=entrant.kind, name=entrant.name, order=order)
        if isinstance(entrant.build, str):
            rows.append(replace(row, status="refused", message=entrant.build))
            continue
        result = timed[entrant.build.key]
        samples[entrant.kind] = result.seconds
        check = "verify" if entrant.build.check and result.seconds else ""
        row = replace(row, seconds=_typical(result.seconds), check=check)
        rows.append(replace(row, status=result.status, message=result.message))
    if not (samples["source"] and samples["control"]):
        return rows
    noise = noise_between(samples["source"], samples["control"])
    return [replace(row, noise=noise) for row in rows]


def _simulated_rows(blank: ResultRow, case: Case, store: Store) -> Iterator[ResultRow]:
    for order, task in case.simulations.items():
        result = store.simulated(task.key)
        assert result is not None
        predicted = case.subject.predicted_misses(order, task.sizes, task.machine)
        for level in (cache.name for cache in task.machine.cache):
            row = replace(blank, truth=f"{level} misses", kind="order", name=order, order=order)
            row = replace(row, status=result.status, message=result.message, noise=1.0)
            row = replace(row, misses=result.misses.get(level))
            if case.orders[order] == case.kernel.source:
                yield replace(row, kind="source", name="source")
            yield replace(row, predicted=predicted.get(level))


def _compared(rows: Sequence[ResultRow], best_speedup: float = 0) -> list[ResultRow]:
    """The rows with their ratios to the source and to the best choice, which may be elsewhere."""
    best = min((r.measured for r in rows if r.kind in CHOICES and r.measured), default=None)
    source = next((row.measured for row in rows if row.kind == "source"), None)
    best = source / best_speedup if source and best_speedup else best
    result = []
    for row in rows:
        regret = row.measured / best if row.measured and best else None
        speedup = source / row.measured if row.measured and source else None
        ratio = 1 / speedup if speedup and (row.kind == "pipeline" or not best) else regret
        result.append(replace(row, regret=regret, speedup=speedup, verdict=_verdict(ratio, row)))
    return result


def _verdict(ratio: float | None, row: ResultRow) -> str:
    if ratio is None or row.noise is None:
        return ""
    if ratio == 1:
        return "same"
    if max(ratio, 1 / ratio) <= row.noise:
        return "inconclusive"
    return "worse" if ratio > 1 else "better"


def model_row(
    blank: ResultRow, contender: Contender, prediction: Prediction, rows: Sequence[ResultRow]
) -> ResultRow:
    """A model that gives no answer leaves the source as it is, and is charged for that."""
    orders = {row.order or row.recipe: row for row in rows if row.kind in CHOICES}
    if any(row.kind == "schedule" for row in rows):
        prediction = prediction.among(name for name, row in orders.items() if row.measured)
    if prediction.order is None:
        chosen = next((row for row in rows if row.kind == "source"), blank)
        chosen = replace(chosen, status="no-answer", message=prediction.problem)
    else:
        absent = replace(blank, status="refused", message="the chosen order was not generated")
        chosen = orders.get(prediction.order, absent if rows else blank)
    pairs = [
        (cost, measured)
        for order, cost in prediction.costs.items()
        if order in orders and (measured := orders[order].measured)
    ]
    correlation = rank_correlation([c for c, _ in pairs], [m for _, m in pairs])
    five = sorted(pairs, key=lambda pair: pair[0])[:5]
    least = min((measured for _, measured in pairs), default=0)
    return replace(
        chosen,
        regret_of_five=min(measured for _, measured in five) / least if five else None,
        kind="model",
        name=contender.name,
        order="" if chosen.recipe else prediction.order or "",
        predicted=None if prediction.order is None else prediction.costs.get(prediction.order),
        correlation=None if math.isnan(correlation) else correlation,
        tied=prediction.tied,
        converges=prediction.converges,
        model_seconds=prediction.seconds,
        base=contender.base,
    )
