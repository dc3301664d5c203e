"""A program from a seed: its families, and its sizes for each level of the caches."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import inf
from random import Random
from typing import NamedTuple

from polyloop.errors import InputError, not_among
from polyloop.settings import Settings
from polyloop.sketch.programs import sums, sweeps
from polyloop.sketch.programs.writer import STEPS, Array, Writer

FUNCTION = "kernel"
Weights = tuple[str, ...] | dict[str, float]


class _Family(NamedTuple):
    """`write` adds loops that read an array of one of the `ranks`, and gives their result."""

    write: Callable[[Writer, Array], Array]
    ranks: tuple[int, ...]
    weight: float


_FAMILIES = {
    "stencil": _Family(sweeps.stencil, (1, 2, 2, 2, 3), 3),
    "pipeline": _Family(sweeps.pipeline, (1, 1, 2, 2, 2, 3), 3),
    "contraction": _Family(sums.contraction, (1, 2, 2, 2, 2, 3, 3, 4), 5),
    "reduction": _Family(sums.reduction, (1, 2, 2, 2, 2, 3, 3), 2),
    "scan": _Family(sweeps.scan, (1, 2, 2, 2, 2, 3), 2),
    "table": _Family(sweeps.table, (2,), 2),
    "triangle": _Family(sums.triangle, (2,), 2),
}
_TYPES = {"float": 9.0, "double": 7, "unsigned": 2, "short": 1, "unsigned char": 1}
# For each level: its weight, the KiB of data to try, and the most milliseconds that a run may take.
# They suit usual processors and not the host, so that programs are the same everywhere.
_LEVELS = {
    "L1": (2.0, (8, 12, 18, 28), 3),
    "L2": (4.0, (64, 100, 160, 250, 380, 500), 3),
    "L3": (3.0, (1200, 1800, 2700, 4000, 6000, 9000), 5),
    "memory": (0.3, (40_000, 50_000), 20),
}
_LEAST_MILLISECONDS = 0.25
_SHORTEST = 12
_ATTEMPTS = 300


class Mix(Settings, frozen=True):
    """Each choice is a list of names, or their weights. An empty one leaves the usual weights.

    `composed` is the share of programs in which one family's result goes to another's loops.
    """

    families: Weights = ()
    types: Weights = ()
    levels: Weights = ()
    composed: float = 0.25

    def weights(self) -> tuple[dict[str, float], ...]:
        """Those of families, types and levels. Raises `InputError` for a mistake in any field."""
        if not 0 <= self.composed <= 1:
            raise InputError(f"composed is a share between 0 and 1, not {self.composed}")
        return (
            _weights(self.families, {name: f.weight for name, f in _FAMILIES.items()}, "family"),
            _weights(self.types, _TYPES, "type"),
            _weights(self.levels, {name: own[0] for name, own in _LEVELS.items()}, "level"),
        )


def _weights(given: Weights, usual: Mapping[str, float], what: str) -> dict[str, float]:
    chosen = (given if isinstance(given, dict) else dict.fromkeys(given, 1.0)) or usual
    for name, weight in chosen.items():
        if name not in usual:
            raise InputError(not_among(name, usual, what))
        if not 0 <= weight < inf:
            raise InputError(f"the weight of {name} must be a number from 0 on, not {weight}")
    if not any(chosen.values()):
        raise InputError(f"some {what} must have a weight above 0")
    return {name: chosen[name] for name in usual if chosen.get(name)}


@dataclass(frozen=True)
class Drawn:
    """`levels` has the sizes for each level at which it is worth timing, its own first."""

    source: str
    families: tuple[str, ...]
    element: str
    levels: Mapping[str, dict[str, int]]


def draw(seed: int, number: int, mix: Mix) -> Drawn:
    """The first family and the type keep their weights. Not every program can fill every level."""
    families, types, levels = mix.weights()
    random = Random(f"program {seed}:{number}")
    first, element = _weighted(random, families), _weighted(random, types)
    count = 1 + (random.random() < mix.composed) * (1 + (random.random() < 0.2))
    for attempt in range(_ATTEMPTS):
        first = first if attempt < _ATTEMPTS // 3 else _weighted(random, families)
        names = (first, *(_weighted(random, families) for _ in range(count - 1)))
        if not (w := _written(Writer(random, element), names)):
            continue
        aim, is_round = w.pick(0.5, 0.7, 0.9, 1.3), w.chance(0.15)
        if sizes := _sizes(w, wanted := _weighted(random, levels), aim, is_round):
            others = (name for name in levels if name not in (wanted, "memory"))
            cheap = {name: own for name in others if (own := _sizes(w, name, aim, is_round))}
            return Drawn(w.source(FUNCTION), names, element, {wanted: sizes, **cheap})
    raise InputError(
        f"no program of the families {', '.join(families)} runs for about a millisecond "
        f"with its data in {' or '.join(levels)}; allow other families or levels"
    )


def _weighted(random: Random, weights: Mapping[str, float]) -> str:
    bounds = list(accumulate(weights.values()))
    return list(weights)[bisect_right(bounds[:-1], random.random() * bounds[-1])]


def _written(w: Writer, names: tuple[str, ...]) -> Writer | None:
    """None if a family cannot take the result of the one before."""
    rank = w.pick(*_FAMILIES[names[0]].ranks)
    extents = [w.extent() for _ in range(rank)]
    array = w.array(*(extents[::-1] if w.chance(0.5) else extents))
    for name in names:
        if array.rank not in _FAMILIES[name].ranks:
            return None
        array = _FAMILIES[name].write(w, array)
    return w


def _sizes(w: Writer, level: str, aim: float, is_round: bool) -> dict[str, int] | None:
    """Of those that fill the level, the ones whose guessed milliseconds are nearest to the aim."""
    _, amounts, most = _LEVELS[level]

    def at(scale: int) -> dict[str, int]:
        sizes = {name: int(scale * weight) for name, weight in w.scaled.items()}
        if is_round:
            sizes = {name: 1 << max(size, 1).bit_length() >> 1 for name, size in sizes.items()}
        return {**({STEPS: 2} if w.has_steps else {}), **sizes, **w.fixed}

    found, scale, used = [], 1, cache(lambda scale: w.bytes(at(scale)))
    for kibibytes in amounts:
        while used(2 * scale) <= kibibytes << 10:
            scale *= 2
        step = max(1, scale // 16 - 1)
        larger = range(scale + step, 2 * scale, step)
        sizes = at(scale + step * bisect_right(larger, kibibytes * 1024.0, key=used))
        is_short = min(sizes[name] for name in w.scaled) < _SHORTEST
        if is_short or w.bytes(sizes) < amounts[0] * 800 or not w.runs_every_loop(sizes):
            continue
        if w.has_steps:
            once, twice = (w.nanoseconds(sizes | {STEPS: steps}) for steps in (1, 2))
            sizes[STEPS] = max(2, 1 + int((aim * 1e6 - once) / (twice - once)))
        milliseconds = max(w.nanoseconds(sizes), w.bytes(sizes) / 30) / 1e6
        if _LEAST_MILLISECONDS <= milliseconds <= most:
            found.append((max(milliseconds / aim, aim / milliseconds), sizes))
    return min(found, key=lambda entry: entry[0])[1] if found else None
