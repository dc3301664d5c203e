"""What some leaves touch while their outer loops stand still, summed over those loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from polyloop.locality.conflicts import Geometry, survival
from polyloop.locality.pattern import Pattern, pattern_of
from polyloop.locality.polytope import Polytope
from polyloop.locality.shape import Address, Shape
from polyloop.nest.budget import tick
from polyloop.nest.model import Band

# A pattern with less than this share of new lines puts no load of its own on the cache.
_NEGLIGIBLE = 0.02


class _Touch(NamedTuple):
    """An address in one window. `hull` bounds a triangular `pattern`.

    A statement whose domain is not convex runs in only a `share` of the window.
    """

    address: Address
    pattern: Pattern
    hull: Pattern
    lines: float
    share: float


class _Window(NamedTuple):
    """`parts` are disjoint in effect. Each address has its lines, and the part that holds them.

    `crossed` are the lines that an address has in common with others that move differently.
    """

    weight: float
    parts: tuple[tuple[Pattern, float], ...]
    members: list[tuple[Address, float, int]]
    crossed: dict[Address, float]


@dataclass(frozen=True)
class Lines:
    """A footprint in lines of one size.

    `total` sums each address's distinct lines over all windows; addresses that overlap divide
    theirs pro rata. `typical` is its pattern in the window with the most weight. `crossed` is
    how much of that overlap is between addresses that move differently, as A[i][j] and A[j][i] do.
    """

    total: dict[Address, float]
    crossed: dict[Address, float]
    typical: dict[Address, Pattern]
    windows: list[_Window]


class Footprint:
    """A window is one iteration of the outer loops. Use `footprint` to get one."""

    def __init__(self, shapes: Sequence[Shape], widths: Sequence[dict[int, int]]) -> None:
        self._widths = dict(zip(shapes, widths, strict=True))
        self._samples = list(self._sample([shape for shape in shapes if shape.in_memory]))
        self._lines: dict[int, Lines] = {}
        self._hits: dict[Geometry, dict[Address, float]] = {}

    def _sample(self, shapes: list[Shape]) -> Iterator[tuple[float, dict[Shape, Polytope]]]:
        """Windows of the largest leaf, and then of the leaves that those windows miss."""
        while shapes:
            main = max(shapes, key=lambda shape: shape.instances)
            seen = {main}
            for weight, window in main.space.windows(self._widths[main]):
                limits = {main.counters[axis]: window.box[axis] for axis in self._widths[main]}
                parts = {}
                for shape in shapes:
                    own = {at: limits[c] for at, c in enumerate(shape.counters) if c in limits}
                    if part := window if shape is main else shape.space.within(own):
                        parts[shape] = part
                seen.update(parts)
                yield weight, parts
            shapes = [shape for shape in shapes if shape not in seen]

    def lines(self, line: int) -> Lines:
        if line not in self._lines:
            total: dict[Address, float] = defaultdict(float)
            crossed: dict[Address, float] = defaultdict(float)
            heaviest: dict[Address, tuple[float, Pattern]] = {}
            windows = []
            for weight, parts in self._samples:
                tick()
                touches = [
                    t for shape, part in parts.items() for t in self._touch(shape, part, line)
                ]
                windows.append(window := _united(weight, touches))
                for address, lines, _ in window.members:
                    total[address] += weight * lines
                for address, lines in window.crossed.items():
                    crossed[address] += weight * lines
                for address, pattern, _, lines, _ in touches:
                    if address not in heaviest or weight * lines > heaviest[address][0]:
                        heaviest[address] = weight * lines, pattern
            typical = {address: pattern for address, (_, pattern) in heaviest.items()}
            self._lines[line] = Lines(total, crossed, typical, windows)
        return self._lines[line]

    def hits(self, cache: Geometry) -> dict[Address, float]:
        """For each address, the share of its lines that outlast a window."""
        if cache not in self._hits:
            found: dict[Address, float] = defaultdict(float)
            lines = self.lines(cache.line)
            for weight, parts, members, _ in lines.windows:
                kept = survival(parts, cache)
                for address, count, part in members:
                    found[address] += kept[part] * weight * count / lines.total[address]
            self._hits[cache] = found
        return self._hits[cache]

    def mean_bytes(self, line: int) -> float:
        """The size of the lines that one window touches."""
        windows = sum(weight for weight, _ in self._samples)
        return line * sum(self.lines(line).total.values()) / windows if windows else 0.0

    def _touch(self, shape: Shape, part: Polytope, line: int) -> Iterator[_Touch]:
        widths = self._widths[shape]
        for address in shape.in_memory:
            extents = part.extents(address.axes)
            hull = pattern = pattern_of(address, part, extents, widths, line)
            if part.constraints and extents != (box := [part.length(a) for a in address.axes]):
                hull = pattern_of(address, part, box, widths, line)
            yield _Touch(address, pattern, hull, pattern.lines, shape.share)


def footprint(shapes: Sequence[Shape], outer: Sequence[Band]) -> Footprint:
    """It depends on which loops are outside and not on their order, so it is computed once."""
    widths = [shape.widths(outer) for shape in shapes]
    key = "footprint", *shapes, *(frozenset(own.items()) for own in widths)
    if key not in shapes[0].memo:
        shapes[0].memo[key] = Footprint(shapes, widths)
    found: Footprint = shapes[0].memo[key]
    return found


def _united(weight: float, touches: list[_Touch]) -> _Window:
    """From the largest down, each touch adds what the one that covers most of it leaves."""
    groups: dict[object, list[_Touch]] = defaultdict(list)
    for touch in touches:
        groups[touch.address.memory].append(touch)
    parts: list[tuple[Pattern, float]] = []
    members, crossed = [], {}
    for group in groups.values():
        group.sort(key=lambda touch: (-touch.lines * touch.share, touch.pattern.start))
        union, far_lines, holders = 0.0, 0.0, list[int]()
        for at, touch in enumerate(group):
            overlaps = [(_overlap(touch, group[k]), holders[k]) for k in range(at)]
            covered, holder = max(overlaps, default=(0.0, 0))
            union += touch.lines * touch.share * (1 - covered)
            alike = (
                o
                for (o, _), other in zip(overlaps, group, strict=False)
                if touch.address.follows(other.address)
            )
            if covered and (far := covered - max(alike, default=0.0)):
                far_lines += touch.lines * touch.share * far
            holders.append(holder if covered > 0.5 else len(parts))
            if 1 - covered > _NEGLIGIBLE:
                pattern = touch.pattern
                parts.append((pattern._replace(start=pattern.start % pattern.grain), 1 - covered))
        scale = union / sum([touch.lines * touch.share for touch in group])
        members += [
            (t.address, t.lines * t.share * scale, h) for t, h in zip(group, holders, strict=True)
        ]
        if far_lines:
            crossed |= {t.address: t.lines * t.share * scale * far_lines / union for t in group}
    return _Window(weight, tuple(parts), members, crossed)


def _overlap(touch: _Touch, other: _Touch) -> float:
    if touch.hull == other.hull:
        return 1.0
    share = touch.hull.covered_by(other.hull)
    if share and other.hull is not other.pattern:
        share *= min(1.0, other.lines / other.hull.lines / (touch.lines / touch.hull.lines))
    return min(1.0, share)
