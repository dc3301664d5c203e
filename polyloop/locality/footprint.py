"""What some statements touch while their outer loops stand still, summed over those loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polyloop.locality.conflicts import Geometry, survival
from polyloop.locality.pattern import Pattern, Widths
from polyloop.locality.polytope import Polytope
from polyloop.locality.shape import Address, Shape
from polyloop.locality.union import Union, touch, unite
from polyloop.nest.budget import tick
from polyloop.nest.model import Band

# Windows sampled along each outer loop of a triangular nest, if there are 1, 2 or more of them.
_POINTS = (12, 4, 2)
# Counts of pages guide the predicted time only, and get by with fewer.
_PAGE_POINTS = (4, 2, 1)
_LEAST_PAGE = 1024


class Lines(NamedTuple):
    """Sums over all windows of the fields of `union.Member`, and the weighted sample of windows."""

    total: dict[Address, float]
    crossed: dict[Address, float]
    windows: list[tuple[float, Union]]


class Footprint:
    """A window is one iteration of the outer loops. Use `footprint` to get one."""

    def __init__(self, shapes: Sequence[Shape], widths: Sequence[Widths]) -> None:
        self._widths = {s: own for s, own in zip(shapes, widths, strict=True) if s.in_memory}
        self._lines: dict[int, Lines] = {}
        self._hits: dict[Geometry, dict[Address, float]] = {}
        self._typical: dict[tuple[Shape, int], dict[Address, Pattern]] = {}

    def lines(self, line: int) -> Lines:
        if line not in self._lines:
            found = Lines(defaultdict(float), defaultdict(float), [])
            for weight, parts in self._sample(_POINTS if line < _LEAST_PAGE else _PAGE_POINTS):
                tick()
                union = unite(
                    touch(address, part, shape.share, self._widths[shape], line)
                    for shape, part in parts.items()
                    for address in shape.in_memory
                )
                found.windows.append((weight, union))
                for member in union.members:
                    found.total[member.address] += weight * member.lines
                    found.crossed[member.address] += weight * member.crossed
            self._lines[line] = found
        return self._lines[line]

    def hits(self, cache: Geometry) -> dict[Address, float]:
        """For each address, the share of its lines that outlast a window."""
        if cache not in self._hits:
            found: dict[Address, float] = defaultdict(float)
            total, _, windows = self.lines(cache.line)
            for weight, (pieces, members) in windows:
                kept = survival(pieces, cache)
                for address, lines, _, piece in members:
                    found[address] += kept[piece] * weight * lines / total[address]
            self._hits[cache] = found
        return self._hits[cache]

    def typical(self, shape: Shape, line: int) -> dict[Address, Pattern]:
        """The patterns of a statement's addresses in a window in the middle."""
        if (shape, line) not in self._typical:
            widths = self._widths[shape]
            self._typical[shape, line] = {
                address: touch(address, part, 1, widths, line).pattern
                for _, part in shape.space.windows(dict(widths), 1)
                for address in shape.in_memory
            }
        return self._typical[shape, line]

    def mean_bytes(self, line: int) -> float:
        """The size of the lines that one window touches."""
        total, _, windows = self.lines(line)
        return line * sum(total.values()) / (sum(weight for weight, _ in windows) or 1)

    def _sample(self, points: Sequence[int]) -> Iterator[tuple[float, dict[Shape, Polytope]]]:
        """Windows of the largest statement, and then of the statements that those windows miss."""
        shapes = list(self._widths)
        while shapes:
            main = max(shapes, key=lambda shape: shape.instances)
            widths, seen = dict(self._widths[main]), {main}
            tied = len(main.space.tied() & widths.keys())
            for weight, window in main.space.windows(widths, points[min(tied, len(points)) - 1]):
                limits = {main.counters[axis]: window.box[axis] for axis in widths}
                parts = {}
                for shape in shapes:
                    own = {at: limits[c] for at, c in enumerate(shape.counters) if c in limits}
                    if part := window if shape is main else shape.space.within(own):
                        parts[shape] = part
                seen.update(parts)
                yield weight, parts
            shapes = [shape for shape in shapes if shape not in seen]


def footprint(shapes: Sequence[Shape], outer: Sequence[Band]) -> Footprint:
    """It depends on which loops are outside and not on their order, so it is computed once."""
    widths = [frozenset(shape.widths(outer).items()) for shape in shapes]
    key = "footprint", *shapes, *widths
    if key not in shapes[0].memo:
        shapes[0].memo[key] = Footprint(shapes, widths)
    found: Footprint = shapes[0].memo[key]
    return found
