"""The cache lines that one reference touches in a part of its domain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import dropwhile
from math import gcd, prod
from typing import NamedTuple

from polyloop.locality.polytope import Polytope
from polyloop.locality.shape import Address

Widths = frozenset[tuple[int, int]]
"""The axes that outer loops cut, each with the number of values that it takes in one window."""

Repeat = tuple[int, float]
"""A stride in bytes, and a number of copies at that stride."""


class Pattern(NamedTuple):
    """A row of cells from byte `start` to byte `start + reach`, and its `repeats`.

    Over all rows and windows, the start is known modulo `grain`, a divisor of `line`.
    """

    start: int
    reach: int
    repeats: tuple[Repeat, ...]
    grain: int
    line: int

    @property
    def rows(self) -> float:
        return prod([count for _, count in self.repeats])

    @property
    def row_lines(self) -> float:
        return self._lines_between(self.start, self.start + self.reach)

    @property
    def lines(self) -> float:
        return self.rows * self.row_lines

    def _lines_between(self, first: int, last: int) -> float:
        """One in line / grain of the grain boundaries is a line boundary."""
        return 1 + (last // self.grain - first // self.grain) * self.grain / self.line

    @lru_cache(maxsize=1 << 12)  # noqa: B019 (a pattern is a small value)
    def covered_by(self, other: Pattern) -> float:
        """The share of its lines that the other pattern has too."""
        share, gap = 1.0, other.start - self.start
        mine, theirs = self, other
        for stride in sorted({s for s, _ in self.repeats + other.repeats}, reverse=True):
            (count, mine), (others, theirs) = mine._split(stride), theirs._split(stride)
            shift = round((gap + (theirs._span() - mine._span()) / 2) / stride)
            share *= max(0.0, min(count, shift + others) - max(0, shift)) / count
            gap -= shift * stride
        first, last = max(0, gap), min(mine.reach, gap + theirs.reach)
        common = mine._lines_between(self.start + first, self.start + last)
        return share * max(0.0, common) / mine.row_lines

    def _span(self) -> float:
        return self.reach + sum(stride * (count - 1) for stride, count in self.repeats)

    def _split(self, stride: int) -> tuple[float, Pattern]:
        """As a number of copies of a smaller pattern, at a stride no less than any of its own."""
        if self.repeats and self.repeats[-1][0] == stride:
            return self.repeats[-1][1], self._replace(repeats=self.repeats[:-1])
        if (span := self._span()) <= stride:
            return 1, self
        if not self.repeats:
            return span / stride, self._replace(reach=stride - 1)
        inner = self.repeats[-1][0]
        return span / stride, self._replace(repeats=(*self.repeats[:-1], (inner, stride / inner)))


def pattern_of(
    address: Address, part: Polytope, extents: Sequence[float], widths: Widths, line: int
) -> Pattern:
    """`extents` go with `address.axes`. `part` is one of the windows of those `widths`."""
    grain = gcd(line, *[round(address.strides[axis] * width) for axis, width in widths])
    free = [(axis, count) for axis, count in zip(address.axes, extents, strict=True) if count > 1]
    start, bounding, box = address.array.offset, list[Repeat](), part.box
    counts = dict(free)
    for subscript in address.subscripts:
        first, terms = subscript.constant, []
        for axis, slope in enumerate(subscript.slopes):
            if slope:
                first += slope * box[axis][slope < 0]
                pace = abs(slope) + _drift(subscript.slopes, axis, counts, part)
                terms += [(pace, counts[axis])] if axis in counts else []
        start += min(max(subscript.low, round(first)), subscript.high) * subscript.stride
        room = subscript.high - subscript.low
        if sum([slope * (count - 1) for slope, count in terms]) > room:
            step = max(1, gcd(*(round(slope) for slope, _ in terms)))
            terms = [(step, room // step + 1)]
        for slope, count in terms:
            step = max(1, round(slope))
            bounding.append((step * subscript.stride, 1 + (count - 1) * slope / step))
    found = _merged(start, bounding, grain, line)
    if len(bounding) > len(free):
        # An axis that is in two subscripts runs along a diagonal of that bounding box.
        along = [(round(abs(address.strides[axis])), count) for axis, count in free]
        return min(found, _merged(start, along, grain, line), key=lambda p: p.lines)
    return found


def _drift(
    slopes: Sequence[float], axis: int, counts: Mapping[int, float], part: Polytope
) -> float:
    """How much further a subscript goes in one step, as a skew moves the range of another axis.

    `counts` are mean trips, outermost first, and tell nothing of where those trips start.
    """
    found, inner = 0.0, list(dropwhile(axis.__ne__, counts))[1:] if part.constraints else []
    for other in (other for other in inner if slopes[other]):
        pairs = (dict(terms) for terms, _ in part.constraints)
        ties = [own[axis] * own[other] for own in pairs if own.keys() == {axis, other}]
        if len(ties) > 1 and all(tie * slopes[axis] * slopes[other] < 0 for tie in ties):
            found += abs(slopes[other]) * (part.length(other) - counts[other]) / (counts[axis] - 1)
    return max(0.0, found)


def _merged(start: int, terms: list[Repeat], grain: int, line: int) -> Pattern:
    reach, repeats = 0.0, list[Repeat]()
    for stride, count in sorted(terms):
        last, copies = repeats[-1] if repeats else (0, 0.0)
        if not repeats and stride <= reach + line:
            reach += stride * (count - 1)
        elif repeats and stride % last == 0 and stride <= last * copies:
            repeats[-1] = last, copies + stride // last * (count - 1)
        elif count > 1:
            repeats.append((stride, count))
            grain = gcd(grain, stride)
    return Pattern(start, round(reach), tuple(repeats), grain, line)
