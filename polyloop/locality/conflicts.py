"""Which lines of a footprint survive in a set-associative LRU cache.

A line is still there at its next use if at most `ways` lines of the footprint in between, itself
included, fall in its set. Where the lines of one pattern fall follows from its strides. Different
patterns are taken to lie at independent random offsets.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from polyloop.locality.pattern import Pattern

Load = dict[int, float]
"""The share of the sets that get each number of lines."""


class Geometry(NamedTuple):
    """A cache or a TLB."""

    line: int
    sets: int
    ways: int


@lru_cache(maxsize=1 << 14)
def survival(parts: tuple[tuple[Pattern, float], ...], cache: Geometry) -> tuple[float, ...]:
    """The share of each pattern's lines that survive. Each comes with its share of new lines."""
    whole = [_load(pattern, cache.sets) for pattern, _ in parts]
    if sum(max(load) for load in whole) <= cache.ways:
        return (1.0,) * len(parts)
    loads = [_thinned(load, *part) for load, part in zip(whole, parts, strict=True)]

    def add(first: Load, second: Load) -> Load:
        total: Load = {}
        for a, p in first.items():
            for b, q in second.items():
                if a + b <= cache.ways:
                    total[a + b] = total.get(a + b, 0.0) + p * q
        return total

    before = list(accumulate(loads[:-1], add, initial={0: 1.0}))
    after = list(accumulate(reversed(loads[1:]), add, initial={0: 1.0}))[::-1]
    found = []
    for load, earlier, later in zip(loads, before, after, strict=True):
        # A line is in a set with a probability in proportion to that set's load.
        lines = sum(count * share for count, share in load.items())
        seen = {count: count * share / lines for count, share in load.items() if count}
        found.append(min(1.0, sum(add(add(seen, earlier), later).values())))
    return tuple(found)


def _even(mean: float, reached: float = 1.0) -> Load:
    """`mean` lines in each of a share of the sets."""
    low, rest = int(mean), mean % 1
    load = {low: reached * (1 - rest), low + 1: reached * rest}
    load[0] = load.get(0, 0.0) + 1 - reached
    return {count: share for count, share in load.items() if share > 0}


def _thinned(load: Load, pattern: Pattern, new: float) -> Load:
    if new == 1:
        return load
    found: Load = {}
    for count, share in load.items():
        # Neighbouring columns share all their lines or none, while rows overlap in part.
        outcomes = _even(count, new) if pattern.reach < pattern.line else _even(count * new)
        for kept, chance in outcomes.items():
            found[kept] = found.get(kept, 0.0) + share * chance
    return found


@lru_cache(maxsize=1 << 14)
def sets_reached(pattern: Pattern, sets: int) -> float:
    """The number of sets that get any line.

    By the three-gap theorem, n points at a stride s on a circle form q evenly spaced clusters,
    where q is the last denominator up to n in the continued fraction of s over the circumference.
    """
    period, covered = float(sets * pattern.line), pattern.row_lines * pattern.line
    for stride, count in pattern.repeats:
        (earlier, wide), (clusters, gap) = (0, period), (1, stride % period)
        while gap and (more := earlier + clusters * int(wide // gap)) <= count:
            (earlier, wide), (clusters, gap) = (clusters, gap), (more, wide % gap)
        covered += (count / clusters - 1) * min(gap, covered)
        period /= clusters
        if covered >= period:
            break
    return sets * min(1.0, covered / period)


def _load(pattern: Pattern, sets: int) -> Load:
    reached = sets_reached(pattern, sets)
    return _even(pattern.lines / reached, reached / sets)
