"""The lines that several references touch together in one window."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from polyloop.locality.pattern import Pattern, Widths, pattern_of
from polyloop.locality.polytope import Polytope
from polyloop.locality.shape import Address

# A pattern with less than this share of new lines puts no load of its own on the cache.
_NEGLIGIBLE = 0.02
_PROBES = 3


class Sweep(NamedTuple):
    """An address in a `part` of its domain. `hull` bounds a triangular `pattern`.

    `lines` are fewer than the pattern's if the statement runs in only a share of the part.
    """

    address: Address
    part: Polytope
    pattern: Pattern
    hull: Pattern
    lines: float


class UnionPart(NamedTuple):
    """An address's share of a union, and the index of the piece that holds its lines.

    `crossed` is its share of the overlap between addresses that move differently.
    """

    address: Address
    lines: float
    crossed: float
    piece: int


class Union(NamedTuple):
    """Each piece is a pattern, and the share of it that no earlier piece has."""

    pieces: tuple[tuple[Pattern, float], ...]
    members: list[UnionPart]


@lru_cache(maxsize=1 << 12)
def touch(address: Address, part: Polytope, share: float, widths: Widths, line: int) -> Sweep:
    extents = part.extents(address.axes)
    hull = pattern = pattern_of(address, part, extents, widths, line)
    if part.constraints and extents != (box := [part.length(axis) for axis in address.axes]):
        hull = pattern_of(address, part, box, widths, line)
    return Sweep(address, part, pattern, hull, share * pattern.lines)


def unite(touches: Iterable[Sweep]) -> Union:
    """From the largest down, each touch adds what the one that covers most of it leaves.

    The touches of an array then divide its lines pro rata.
    """
    groups: dict[object, list[Sweep]] = defaultdict(list)
    for found in touches:
        groups[found.address.memory].append(found)
    pieces: list[tuple[Pattern, float]] = []
    members = []
    for group in groups.values():
        group.sort(key=lambda found: (-found.lines, found.pattern.start))
        lines, crossed, holders = 0.0, 0.0, list[int]()
        for at, new in enumerate(group):
            covered, alike, holder = _best_cover(new, group[:at])
            lines += new.lines * (1 - covered)
            crossed += new.lines * (covered - alike)
            holders.append(holders[holder] if covered > 0.5 else len(pieces))
            if 1 - covered > _NEGLIGIBLE:
                # Only the alignment matters from here on, and equal pieces share their results.
                pieces.append(
                    (new.pattern._replace(start=new.pattern.start % new.pattern.grain), 1 - covered)
                )
        total = sum([found.lines for found in group])
        members += [
            UnionPart(
                found.address, lines * found.lines / total, crossed * found.lines / total, holder
            )
            for found, holder in zip(group, holders, strict=True)
        ]
    return Union(tuple(pieces), members)


def _best_cover(new: Sweep, earlier: Sequence[Sweep]) -> tuple[float, float, int]:
    """The most that any touch covers of it, the most by one that moves alike, and the former."""
    covered, alike, holder = 0.0, 0.0, 0
    for at, other in enumerate(earlier):
        share = 1.0 if new.hull == other.hull else min(1.0, new.hull.covered_by(other.hull))
        if share > alike and other.hull is not other.pattern:
            share *= _share_inside(new, other)
        if share > covered:
            covered, holder = share, at
        if share > alike and new.address.follows(other.address):
            alike = share
        if alike == 1:
            break
    return covered, alike, holder


@lru_cache(maxsize=1 << 12)
def _share_inside(new: Sweep, other: Sweep) -> float:
    """Of the touch's cells in the other's hull, the share in its triangle, by a few probes."""
    if new.part == other.part and new.address.strides == other.address.strides:
        return 1.0
    mine, theirs = new.address.subscripts, other.address.subscripts
    moving = [[(axis, slope) for axis, slope in enumerate(s.slopes) if slope] for s in theirs]
    if len(mine) != len(theirs) or any(len(terms) > 1 for terms in moving):
        return min(1.0, other.pattern.lines / other.hull.lines * new.hull.lines / new.pattern.lines)
    boxed = inside = 0.0
    for weight, probe in new.part.windows(dict.fromkeys(new.address.axes, 1), _PROBES, spread=True):
        limits = {}
        for own, subscript, terms in zip(mine, theirs, moving, strict=True):
            index = own.constant + sum(
                [a * low for a, (low, _) in zip(own.slopes, probe.box, strict=True)]
            )
            for axis, slope in terms:
                limits[axis] = (round((index - subscript.constant) / slope),) * 2
        if Polytope(other.part.box).within(limits):
            boxed += weight
            inside += weight * bool(other.part.within(limits))
    return inside / boxed if boxed else 1.0
