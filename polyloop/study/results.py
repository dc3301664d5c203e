"""Join measurements and predictions into one table. docs/experiments.md describes its columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from polyloop.measure.timing import noise_between, typical_time
from polyloop.study.contenders import Contender
from polyloop.study.plan import Case, Entrant, stored_batch
from polyloop.study.records import Batch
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

    @property
    def measured(self) -> float | None:
        # An order with no misses counts as one, so that ratios exist.
        return self.seconds if self.misses is None else max(self.misses, 1)


def case_rows(
    case: Case, store: Store, models: Sequence[Contender], predictions: Sequence[Prediction]
) -> Iterator[ResultRow]:
    kernel = case.kernel
    blank = ResultRow(kernel.name, kernel.sort, kernel.split, case.size, "", "", "")
    truths: dict[str, list[ResultRow]] = {}
    for compiler, (contest, entrants) in case.contests.items():
        batch = stored_batch(store, contest)
        assert batch is not None
        timed = _timed_rows(replace(blank, truth=compiler), entrants, batch)
        truths[compiler] = [replace(r, evaluations=case.budgets.get(r.name)) for r in timed]
    for row in _simulated_rows(blank, case, store):
        truths.setdefault(row.truth, []).append(row)
    for truth, measured in (truths or {"": []}).items():
        rows = _compared(measured)
        yield from rows
        for contender, prediction in zip(models, predictions, strict=True):
            yield model_row(replace(blank, truth=truth), contender, prediction, rows)


def _timed_rows(blank: ResultRow, entrants: Sequence[Entrant], batch: Batch) -> list[ResultRow]:
    timed = {t.key: t for t in batch.timed}
    rows, samples = list[ResultRow](), {}
    for entrant in entrants:
        order = entrant.name if entrant.kind == "order" else ""
        row = replace(blank, kind=entrant.kind, name=entrant.name, order=order)
        if entrant.kind == "schedule":
            number = sum(earlier.kind == "schedule" for earlier in rows)
            row = replace(row, name=f"s{number}", recipe=entrant.name)
        if isinstance(entrant.build, str):
            rows.append(replace(row, status="refused", message=entrant.build))
            continue
        result = timed[entrant.build.key]
        samples[entrant.kind] = result.seconds
        seconds = typical_time(result.seconds) if result.seconds else None
        rows.append(replace(row, status=result.status, seconds=seconds, message=result.message))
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


def _compared(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """The rows with their ratios to the best order and to the source."""
    best = min((r.measured for r in rows if r.kind in CHOICES and r.measured), default=None)
    source = next((row.measured for row in rows if row.kind == "source"), None)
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
        prediction = prediction.among(row.recipe for row in rows if row.measured)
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
        predicted=prediction.costs.get(prediction.order or ""),
        correlation=None if math.isnan(correlation) else correlation,
        tied=prediction.tied,
        converges=prediction.converges,
        model_seconds=prediction.seconds,
        base=contender.base,
    )
