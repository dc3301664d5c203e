"""Move an input towards a branch that has not run.

A probe keeps the operands that came closest to each other. Moving one size, or the offset of an
overlap, by a step shows how their difference depends on it, and the secant then leads to where the
comparison turns. If none does, the operands are probably data, and are sprinkled into the arrays.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from polyloop.languages.probes import INTEGERS, REALS
from polyloop.languages.signature import Signature
from polyloop.measure.coverage import Coverage
from polyloop.measure.image import Trial, make_image, size_parameters
from polyloop.measure.layout import NoSuchInput
from polyloop.measure.ventures import around, sprinkled

ROUNDS = 3
Readings = NDArray[np.void]


@dataclass
class Steering:
    """`closest` has, for each probe, the input that came closest and the probe's reading there."""

    signature: Signature
    coverage: Coverage
    exact: bool
    closest: dict[int, tuple[Trial, np.void]] = field(default_factory=dict)
    gaps: NDArray[np.float64] = field(init=False)

    def __post_init__(self) -> None:
        self.gaps = np.full(len(self.coverage.seen), np.inf)

    def record(self, trial: Trial, readings: Readings) -> None:
        if trial.overlap and not trial.overlap.cell:
            return
        with np.errstate(all="ignore"):
            reals = np.abs(readings["left"].view(np.float64) - readings["right"].view(np.float64))
        kinds = readings["kind"]
        gaps = np.where(kinds == INTEGERS, readings["gap"], np.where(kinds == REALS, reals, np.inf))
        for probe in np.flatnonzero(gaps < self.gaps):
            self.gaps[probe] = gaps[probe]
            self.closest[int(probe)] = trial, readings[probe]

    def steer(
        self, attempt: Callable[[Trial], Readings | None], may_go_on: Callable[[], bool]
    ) -> None:
        """`attempt` compares the versions on an input, and gives its readings if it could."""
        rounds: Counter[int] = Counter()
        started_at: dict[int, float] = {}
        while may_go_on():
            goals = [
                probe
                for probe in self.closest
                if not self._is_met(probe) and rounds[probe] < ROUNDS
                if self.gaps[probe] < started_at.get(probe, np.inf)
            ]
            if not goals:
                return
            # Branches before boundaries, and the second version before the first.
            probe = min(goals, key=lambda p: (self.coverage.seen[p].all(), rounds[p], -p))
            rounds[probe] += 1
            started_at[probe] = self.gaps[probe]
            for trial in self._moves(probe, attempt):
                attempt(trial)
                if self._is_met(probe) or not may_go_on():
                    break

    def _is_met(self, probe: int) -> bool:
        """Both outcomes, and for integers also the boundary, where an error of one shows."""
        is_real = self.closest[probe][1]["kind"] == REALS
        return bool(self.coverage.seen[probe].all() and (is_real or self.gaps[probe] == 0))

    def _moves(self, probe: int, attempt: Callable[[Trial], Readings | None]) -> Iterator[Trial]:
        trial, reading = self.closest[probe]
        operands = [reading[side] for side in ("right", "left")]
        if reading["kind"] == REALS:
            values = [float(operand.view(np.float64)) for operand in operands]
        else:
            values = [int(operand) for operand in operands]
        gap = _difference(reading)
        for name in [*[""] * bool(trial.overlap), *trial.sizes]:
            for step in (1, -1):
                readings = attempt(self._moved(trial, name, step))
                if readings is None or not readings[probe]["kind"]:
                    continue
                slope = (_difference(readings[probe]) - gap) * step
                if slope and np.isfinite(gap / slope):
                    distance = round(-gap / slope) if isinstance(gap, float) else -gap // int(slope)
                    yield from (self._moved(trial, name, distance + more) for more in (0, 1, -1))
                break
        if not self.coverage.seen[probe].all():
            with suppress(NoSuchInput):
                image = make_image(self.signature, trial, {})
                for value in dict.fromkeys(v for v in values if self.exact or 0 < v < 1e6):
                    yield from sprinkled(image, around(value), 0.7)

    def _moved(self, trial: Trial, name: str, distance: int) -> Trial:
        """With another value for the named size, or with no name, another offset in cells."""
        if name:
            kind = size_parameters(self.signature)[name]
            value = min(max(trial.sizes[name] + distance, kind.low), kind.high)
            return replace(trial, sizes={**trial.sizes, name: value})
        assert trial.overlap is not None
        shift = trial.overlap.shift + distance * trial.overlap.cell
        return (
            replace(trial, overlap=replace(trial.overlap, shift=shift))
            if 0 <= shift < 1 << 24
            else trial
        )


def _difference(reading: np.void) -> int | float:
    if reading["kind"] == REALS:
        return float(reading["left"].view(np.float64)) - float(reading["right"].view(np.float64))
    return (int(reading["left"]) - int(reading["right"]) + (1 << 63)) % (1 << 64) - (1 << 63)
