"""Looking for the faults of a pipeline in generated functions, and shrinking one of each cause."""

from __future__ import annotations

import re
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from math import inf

from polyloop.auditing.passes.pipeline import Pipeline
from polyloop.auditing.passes.reporting import reported
from polyloop.auditing.passes.results import Fault, Hunt
from polyloop.auditing.passes.screening import Screened, screened
from polyloop.sketch.nests import Sketch, parts
from polyloop.sketch.shrinking import shrunk
from polyloop.sketch.steering import Steering
from polyloop.sketch.traits import SUBSCRIPTS, traits

_BATCH = 120
_TRIPS = (2, 3, 4, 8)
_SECONDS = 10
_SHARES = {False: 2.0, True: 0.25}
"""Shrinking may take so much for each function that was changed, by whether a known cause would
explain the fault. Both are counted in functions, so that a seed always gives the same search."""

_ADVANCE = 600


@dataclass(frozen=True)
class Cause:
    """A crash is known by its message, and a wrong result by its pass and by what it needs."""

    mark: str
    needs: frozenset[str] = frozenset()

    @staticmethod
    def of(kind: str, culprit: str, note: str, needs: Collection[str]) -> Cause:
        if kind == "crash":
            return Cause(_mark(Screened("crash", note)))
        return Cause(culprit, frozenset(needs))

    def covers(self, other: Cause) -> bool:
        """Subscripts tell causes apart only where nothing else is needed."""
        own, others = self.needs - SUBSCRIPTS, other.needs - SUBSCRIPTS
        is_within = own <= others if own else not others and self.needs <= other.needs
        return self.mark == other.mark and is_within


class Search:
    """Without flags of its own, the pipeline takes turns with those that make it eager."""

    def __init__(self, pipeline: Pipeline, seed: int, seconds: float) -> None:
        pipeline = replace(pipeline, seconds=_SECONDS)
        self._variants = [pipeline] if pipeline.flags else pipeline.eager()
        self._seed, self._deadline = seed, time.monotonic() + seconds
        self._steering, self._counts = Steering(), Counter[str]()
        self._causes: list[Cause] = []
        self._findings: list[Fault] = []
        self.agreeing = deque[tuple[Pipeline, Sketch]](maxlen=_BATCH)
        """The latest that were changed, and showed no difference."""

    @property
    def result(self) -> Hunt:
        counts = self._counts
        changed = counts["changed"] + counts["wrong"]
        return Hunt(counts["drawn"], changed, counts["wrong"], counts["crash"], (*self._findings,))

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def run(self, nests: int | None = None, changed: float = inf) -> Iterator[Hunt]:
        """The result so far, after each batch and each new finding.

        It ends after so many `nests`, or once so many were `changed`.
        """
        for pipeline in cycle(self._variants):
            first = self._counts["drawn"]
            count = _BATCH if nests is None else min(_BATCH, nests - first)
            if count <= 0 or self.result.changed >= changed or self._is_late:
                return
            dice, sketches = pipeline.drawn(self._seed, range(first, first + count), self._steering)
            results = dict(screened(pipeline, sketches))
            self._counts.update(["drawn"] * count + [own.outcome for own in results.values()])
            self.agreeing += (
                (pipeline, sketches[at]) for at, own in results.items() if own.outcome == "changed"
            )
            faulty = [at for at, own in results.items() if own.outcome in ("wrong", "crash")]
            for at in sorted(faulty, key=lambda at: len(list(parts(sketches[at])))):
                if self._is_new(pipeline, sketches[at], results[at], first + at):
                    yield self.result
            # A fault that is known pays nothing, so the search turns to what it has not seen.
            known = {at for at in faulty if self._is_known(sketches[at], results[at])}
            paid = {at for at, own in results.items() if own.outcome != "unchanged"} - known
            self._steering.learn([(own.choices, at in paid) for at, own in enumerate(dice)])
            yield self.result

    def _is_known(self, sketch: Sketch, seen: Screened) -> bool:
        if seen.outcome == "crash":
            return Cause(_mark(seen)) in self._causes
        has, needs = traits(sketch), (c.needs - SUBSCRIPTS or c.needs for c in self._causes)
        return any(own and own <= has for own in needs)

    def _is_new(self, pipeline: Pipeline, sketch: Sketch, seen: Screened, number: int) -> bool:
        """Shrinks it if it may be, and keeps it if it is."""
        is_known, counts = self._is_known(sketch, seen), self._counts
        budget = _SHARES[is_known] * (counts["changed"] + counts["wrong"])
        if is_known and seen.outcome == "crash":
            return False
        is_over = counts[f"shrinking {is_known}"] > budget + _ADVANCE * (not is_known)
        if self._is_late or (is_over and seen.outcome == "wrong"):
            return False
        pipeline = self._fewest_flags(pipeline, sketch, seen)
        sketch, work = self._shrunk(pipeline, sketch, seen)
        counts[f"shrinking {is_known}"] += work
        # One that the clock cut short is not small enough to be told from a known one.
        if self._is_late and self._findings:
            return False
        pipeline = self._fewest_flags(pipeline, sketch, seen)
        needs = traits(sketch)

        def is_wanted(culprit: str) -> bool:
            cause = Cause.of(seen.outcome, culprit, seen.note, needs)
            is_new = not any(c.covers(cause) or cause.covers(c) for c in self._causes)
            self._causes += [cause] if not is_new and cause not in self._causes else []
            return is_new

        if fault := reported(pipeline, sketch, seen, number, is_wanted):
            self._causes.append(Cause.of(seen.outcome, fault.culprit, seen.note, needs))
            self._findings.append(fault)
        return fault is not None

    def _fewest_flags(self, pipeline: Pipeline, sketch: Sketch, seen: Screened) -> Pipeline:
        """One that turns something off goes only with all the others, as it may restrain them."""
        if pipeline.flags and any(
            _is_alike(own, seen) for _, own in screened(replace(pipeline, flags=()), [sketch])
        ):
            return replace(pipeline, flags=())
        for flag in (flag for flag in pipeline.flags if not flag.endswith("=false")):
            fewer = replace(pipeline, flags=tuple(own for own in pipeline.flags if own != flag))
            if any(_is_alike(own, seen) for _, own in screened(fewer, [sketch])):
                pipeline = fewer
        return pipeline

    def _shrunk(self, pipeline: Pipeline, sketch: Sketch, seen: Screened) -> tuple[Sketch, int]:
        """With the number of sketches that it tried."""
        work = 0

        def first(some: Sequence[Sketch]) -> Sketch | None:
            nonlocal work
            for at, own in (
                () if self._is_late else screened(pipeline, some, seen.outcome == "wrong")
            ):
                work += 1
                if _is_alike(own, seen):
                    return some[at]
            return None

        return shrunk(sketch, first, _TRIPS), work


def _mark(seen: Screened) -> str:
    return re.sub(r"[%@]?\w*\d\w*", "", seen.note) if seen.outcome == "crash" else ""


def _is_alike(one: Screened, other: Screened) -> bool:
    return one.outcome == other.outcome and _mark(one) == _mark(other)
