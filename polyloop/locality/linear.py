"""From isl's sets and functions, without parameters, to polytopes and linear forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import islpy as isl

from polyloop.locality.polytope import Constraint, Polytope
from polyloop.locality.sizes import DEFAULT
from polyloop.nest import sets


@dataclass(frozen=True)
class Grid:
    """Coordinates in which a set's dimension at `phase + step * x` lies at x."""

    steps: tuple[int, ...]
    phases: tuple[int, ...]

    def form(self, aff: isl.Aff) -> tuple[tuple[float, ...], float]:
        """The function's slopes and its constant."""
        slopes, constant = _without_floors(aff)
        constant += sum(slope * phase for slope, phase in zip(slopes, self.phases, strict=True))
        return tuple(a * step for a, step in zip(slopes, self.steps, strict=True)), constant

    def hull(self, points: isl.Set) -> Polytope:
        """Of a set that is not empty."""
        ranges = (axis_range(points, axis) for axis in range(len(self.steps)))
        box = tuple((a // s, b // s) for (a, b), s in zip(ranges, self.steps, strict=True))
        constraints: list[Constraint] = []
        for constraint in points.remove_divs().simple_hull().get_constraints():
            slopes, constant = self.form(constraint.get_aff())
            terms = tuple((axis, int(slope)) for axis, slope in enumerate(slopes) if slope)
            if len(terms) > 1:
                constraints.append((terms, int(constant)))
                if constraint.is_equality():
                    constraints.append((tuple((axis, -c) for axis, c in terms), -int(constant)))
        return Polytope(box, tuple(sorted(constraints))).within({}) or Polytope(box)

    def volume(self, points: isl.Set) -> float:
        """Of the hull."""
        return 0.0 if points.is_empty() else self.hull(points).volume(tuple(range(len(self.steps))))

    def sum_of_pieces(self, points: isl.Set) -> float:
        """Where the set's convex pieces overlap, they count twice."""
        return sum(self.volume(isl.Set.from_basic_set(piece)) for piece in points.get_basic_sets())


def grid_of(points: isl.Set) -> Grid:
    axes = range(points.dim(sets.SET))
    steps = tuple(max(1, points.get_stride(axis).to_python()) for axis in axes)
    return Grid(
        steps, tuple(axis_range(points, a)[0] % steps[a] if steps[a] > 1 else 0 for a in axes)
    )


def shares(whole: isl.Set, parts: Sequence[isl.Set]) -> list[float]:
    """The share of a set in each of the parts that it is split into.

    Parts that are not convex, such as all the partial tiles, divide what the others leave. Some
    parts may be missing.
    """
    rank = whole.dim(sets.SET)
    grid = Grid((1,) * rank, (0,) * rank)
    ragged = [at for at, part in enumerate(parts) if part.n_basic_set() > 1]
    volumes = [0.0 if at in ragged else grid.volume(part) for at, part in enumerate(parts)]
    total = max(sum(volumes), grid.volume(whole))
    left = total - sum(volumes)
    weights = [grid.sum_of_pieces(parts[at]) for at in ragged] if len(ragged) > 1 else [1.0]
    for at, weight in zip(ragged, weights, strict=False):
        volumes[at] = left * weight / (sum(weights) or 1)
    return [volume / (total or 1) for volume in volumes]


def axis_range(points: isl.Set, axis: int) -> tuple[int, int]:
    """A loop that only a test on data ends is taken to have the default length."""
    low, high = (
        end.to_python() if end.is_int() else None
        for end in (points.dim_min_val(axis), points.dim_max_val(axis))
    )
    if low is None:
        low = 0 if high is None else high - DEFAULT + 1
    return low, low + DEFAULT - 1 if high is None else high


def _without_floors(aff: isl.Aff) -> tuple[list[float], float]:
    """Slopes and constant, with floor(e) read as e. A remainder keeps its operand's slopes."""
    direct = [_real(aff.get_coefficient_val(sets.IN, at)) for at in range(aff.dim(sets.IN))]
    slopes, constant = direct, _real(aff.get_constant_val())
    for at in range(aff.dim(isl.dim_type.div)):
        if factor := _real(aff.get_coefficient_val(isl.dim_type.div, at)):
            inner, offset = _without_floors(aff.get_div(at))
            slopes = [a + factor * b for a, b in zip(slopes, inner, strict=True)]
            constant += factor * offset
    return [a if abs(a) > 1e-9 else b for a, b in zip(slopes, direct, strict=True)], constant


def _real(value: isl.Val) -> float:
    return value.to_python() if value.is_int() else float(Fraction(str(value)))
