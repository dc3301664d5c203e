"""The speeds at which loops must run to stay in step, where one samples another's result.

for i: T[i] = ...;  for y: ... = T[2y] + T[2y + 1]      i moves by 1, and y by 2
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import inf, lcm
from typing import NamedTuple

import islpy as isl

from polyloop.analysis.directions import differences
from polyloop.nest import sets
from polyloop.nest.model import Band, Counter

_STRIDES = *map(Fraction, (2, 3, 4, 8)), Fraction(3, 2)
_RATIOS = [ratio for stride in _STRIDES for ratio in (stride, 1 / stride)]
# The distances of a window span no more than this.
_WIDEST_WINDOW = 16


class Tie(NamedTuple):
    """The `pairs` of instances of two statements that depend, with the numbers of their loops."""

    first: int
    second: int
    source: str
    sink: str
    pairs: isl.Map


def rates(count: int, ties: Iterable[Tie], index: Mapping[str, isl.PwAff]) -> list[int]:
    """For each of so many loops, the factor of its index at which the distances stay short."""
    found, runs = [Fraction(1)] * count, list(range(count))
    for tie in ties:
        if runs[tie.first] != runs[tie.second] and (ratio := _ratio(tie, index)):
            factor, run = found[tie.first] * ratio / found[tie.second], runs[tie.second]
            found = [f * factor if own == run else f for f, own in zip(found, runs, strict=True)]
            runs = [runs[tie.first] if own == run else own for own in runs]
    common = lcm(*(rate.denominator for rate in found))
    return [int(rate * common) for rate in found]


def _ratio(tie: Tie, index: Mapping[str, isl.PwAff]) -> Fraction | None:
    """How many iterations of the source go to one of the sink, if any number does."""

    def width(ratio: Fraction) -> float:
        factors = (tie.source, ratio.denominator), (tie.sink, ratio.numerator)
        axis = Band(Counter(""), {s: index[s].scale_val(sets.val(k)) for s, k in factors}, ())
        deltas = differences(tie.pairs, tie.source, tie.sink, [axis])
        least, most = (sets.bound(deltas, largest) for largest in (False, True))
        return inf if least is None or most is None else (most - least) / ratio.denominator

    return next((r for r in (Fraction(1), *_RATIOS) if width(r) <= _WIDEST_WINDOW), None)
