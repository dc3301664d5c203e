"""Sums over the integer points of a polytope, by quadrature, in time independent of its size."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from math import prod
from typing import NamedTuple

Box = tuple[tuple[int, int], ...]
"""The least and the largest value on each axis."""

Constraint = tuple[tuple[tuple[int, int], ...], int]
"""Pairs of an axis and its coefficient, and a constant: their sum is not negative."""

# Midpoints on each outer axis of a volume in which constraints tie 2, 3 or more axes together.
_POINTS = (4, 6, 3)
_GOLDEN = 0.618


class Polytope(NamedTuple):
    """The points of `box` that meet the `constraints`, each of which cuts off a part of it."""

    box: Box
    constraints: tuple[Constraint, ...] = ()

    def within(self, limits: Mapping[int, tuple[int, int]]) -> Polytope | None:
        """The part inside these limits on some axes, with a tight box; None if it is empty."""
        box = list(self.box)
        for axis, (low, high) in limits.items():
            box[axis] = low, high = max(low, box[axis][0]), min(high, box[axis][1])
            if low > high:
                return None
        for _ in box if self.constraints else ():
            before = box.copy()
            for terms, constant in self.constraints:
                slack = constant + sum([c * box[axis][c > 0] for axis, c in terms])
                if slack < 0:
                    return None
                for axis, c in terms:
                    low, high = box[axis]
                    if (room := slack // abs(c)) < high - low:
                        box[axis] = (high - room, high) if c > 0 else (low, low + room)
            if box == before:
                break
        cutting = [
            (terms, constant)
            for terms, constant in self.constraints
            if constant + sum([c * box[axis][c < 0] for axis, c in terms]) < 0
        ]
        return Polytope(tuple(box), tuple(cutting))

    def length(self, axis: int) -> int:
        return self.box[axis][1] - self.box[axis][0] + 1

    def tied(self) -> set[int]:
        """The axes along which cross-sections differ."""
        return {axis for terms, _ in self.constraints for axis, _ in terms}

    def windows(
        self, widths: Mapping[int, int], points: int, spread: bool = False
    ) -> list[tuple[float, Polytope]]:
        """Cut some axes into pieces of at most these widths, and sample the parts.

        Each sample comes with the number of parts that it stands for. They lie at so many
        midpoints on each tied axis, or with `spread`, on each axis.
        """
        samples = [(1.0, self)]
        for axis in sorted(widths):
            samples = [
                (weight * share, part)
                for weight, whole in samples
                for share, limits in whole._cuts(axis, widths[axis], points, spread)
                if (part := whole.within({axis: limits}))
            ]
        return samples

    def _cuts(
        self, axis: int, most: int, points: int, spread: bool
    ) -> list[tuple[float, tuple[int, int]]]:
        low, length = self.box[axis][0], self.length(axis)
        count = -(-length // most)
        width = -(-length // count)
        if spread or axis in self.tied():
            taken = min(points, count)
            places = [(at + 0.5) / taken for at in range(taken)]
        else:
            # Each axis has a place of its own, or A[i][k] and A[j][k] would seem to coincide.
            places = [0.25 + (axis * _GOLDEN % 1) / 2]
        starts = (min(int(place * count) * most, length - width) for place in places)
        share = length / width / len(places)
        return [(share, (low + start, low + start + width - 1)) for start in starts]

    @lru_cache(maxsize=1 << 12)  # noqa: B019 (a polytope is a small value)
    def volume(self, axes: tuple[int, ...]) -> float:
        """The number of points in the projection on these axes."""
        tied = sorted(self.tied().intersection(axes)) if self.constraints else []
        if len(tied) < 2:
            return prod(map(self.length, axes))
        rows = self.windows(dict.fromkeys(tied[:-1], 1), _POINTS[min(len(tied), 4) - 2])
        area = sum(weight * row.length(tied[-1]) for weight, row in rows)
        return max(1.0, area) * prod(self.length(axis) for axis in axes if axis not in tied)

    def extents(self, axes: tuple[int, ...]) -> list[float]:
        """The mean trip counts of loops over these axes, nested in this order."""
        if not self.constraints:
            return [self.length(axis) for axis in axes]
        volumes = [self.volume(axes[:depth]) for depth in range(len(axes) + 1)]
        return [max(1.0, volumes[at + 1] / volumes[at]) for at in range(len(axes))]
