"""Footprints and misses as sympy formulas in the size parameters.

They describe an ideal cache, without conflicts, in which a loop keeps all its reuse or none. They
hold near the typical sizes, which decide cases such as n < m and the bytes that a cell costs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import islpy as isl
import sympy

from polyloop.errors import Unknown
from polyloop.locality.machine import Machine
from polyloop.locality.misses import traffic
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Array, Nest
from polyloop.nest.schedule import Placement


@dataclass(frozen=True)
class Formulas:
    """`footprints` gives the mean bytes that one run of each of the deepest statement's loops
    touches, and `misses` the whole nest's misses in each level.
    """

    footprints: dict[str, sympy.Expr]
    misses: dict[str, sympy.Expr]


def formulas(nest: Nest, machine: Machine, values: Mapping[str, int]) -> Formulas:
    """Raises `Unknown` for tiles, or if data decide a subscript or the end of a loop."""
    if any(band.tile for band in schedule.bands(nest.schedule)):
        raise Unknown("the counts of a tiled or partly unrolled nest are no polynomials")
    main, counter = schedule.deepest(nest), _Counter(nest, machine.line_bytes, values)
    if main is None:
        return Formulas({}, {level.name: sympy.Integer(0) for level in machine.cache})
    footprints = {
        band.counter.name: counter.footprint(main.path[: depth + 1], depth)
        for depth, band in enumerate(main.bands)
    }
    return Formulas(footprints, {c.name: counter.misses((), c.bytes) for c in machine.cache})


def leading(formula: sympy.Expr) -> sympy.Expr:
    """The terms of the highest degree."""
    if not formula.free_symbols or not formula.is_polynomial():
        return formula
    polynomial = sympy.Poly(formula, *sorted(formula.free_symbols, key=str))
    top = {m: c for m, c in polynomial.terms() if sum(m) == polynomial.total_degree()}
    return sympy.Poly(top, *polynomial.gens).as_expr()


class _Counter:
    """Paths name subtrees of the schedule, and a depth tells how many outer loops stand still."""

    def __init__(self, nest: Nest, line: int, values: Mapping[str, int]) -> None:
        self._traffic, self._line, self._values = traffic(nest, values), line, values
        self._bytes = cache(self._total_bytes)

    def _under(self, path: tuple[int, ...]) -> list[Placement]:
        return [p for p in self._traffic.placements if p.path[: len(path)] == path]

    def footprint(self, path: tuple[int, ...], depth: int) -> sympy.Expr:
        runs = [sets.relation(p.domain, p.indices[:depth]).range() for p in self._under(path)]
        windows = count(sets.joined(runs), self._values)
        if not windows:
            return windows
        mean = sympy.cancel(self._bytes(path, depth) / windows)
        if mean.is_polynomial():
            return mean
        return sympy.cancel(leading(self._bytes(path, depth)) / leading(windows))

    def misses(self, path: tuple[int, ...], capacity: int) -> sympy.Expr:
        """A loop misses once on each line if an iteration fits, and else as its parts do."""
        depth, below = len(path), self._under(path)
        once = self._bytes(path, max(0, depth - 1)) / self._line
        children = dict.fromkeys(p.path[: depth + 1] for p in below if len(p.bands) > depth)
        if not children:
            return once
        parts = sum(self.misses(child, capacity) for child in children)
        if not path and len(children) == 1:
            return parts
        if isinstance(parts, sympy.Piecewise) and parts.args[0].expr == once:
            return parts
        fits = leading(self.footprint(path, depth)) <= capacity
        return sympy.piecewise_fold(sympy.Piecewise((once, fits), (parts, True)))

    def _total_bytes(self, path: tuple[int, ...], depth: int) -> sympy.Expr:
        """What the subtree touches, summed over the outer loops."""
        below = self._under(path)
        children = range(path[depth], path[depth] + 1) if depth < len(path) else None
        lines = dict(self._traffic.scope(below[0], depth, children).lines(self._line).total)
        cells: dict[Array, list[isl.Set]] = defaultdict(list)
        size: dict[Array, float] = defaultdict(float)
        for placement in below:
            outer = sets.relation(placement.domain, placement.indices[:depth])
            for address in self._traffic.shapes[placement.path].in_memory:
                size[address.array] += lines.pop(address, 0) * self._line
                for access in address.accesses:
                    if not all(access.subscripts):
                        raise Unknown(f"a subscript of {access.array.shown} is not affine")
                    cells[address.array].append(outer.flat_range_product(access.relation).range())
        total = sympy.Integer(0)
        for array, parts in cells.items():
            touched = count(sets.joined(parts), self._values)
            if typical := touched.subs({symbol(name): v for name, v in self._values.items()}):
                total += touched * _bytes_per_cell(size[array] / float(typical))
        return sympy.expand(total)


def _bytes_per_cell(ratio: float) -> int:
    """The ends of rows add a little, which does not belong in a coefficient."""
    return max(1, round(ratio)) if ratio < 4 else 4 * round(ratio / 4)


def symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, integer=True)


def count(points: isl.Set, values: Mapping[str, int]) -> sympy.Expr:
    """The number of points, as the polynomial that holds around these parameter values.

    It is exact where no constraint has a division or a stride.
    """
    if not points.is_bounded():
        raise Unknown("only a test on data ends one of the loops")
    axes = sympy.symbols(f"x:{points.dim(sets.SET)}", cls=sympy.Dummy)
    total = sympy.Integer(0)
    for piece in points.flatten().make_disjoint().get_basic_sets():
        part = isl.Set.from_basic_set(piece)
        steps = [max(1, part.get_stride(at).to_python()) for at in range(len(axes))]
        total += _sum(sympy.Integer(1), part.remove_divs(), axes, steps, sets.fixing(values))
    return sympy.expand(total)


def _sum(
    term: sympy.Expr, points: isl.Set, axes: Sequence[sympy.Dummy], steps: list[int], here: isl.Set
) -> sympy.Expr:
    """Sum along the last axis, piece by piece of its bounds, and then along the others."""
    tick()
    if points.intersect_params(here).is_empty():
        return sympy.Integer(0)
    if not axes:
        return term
    *outer, axis = axes
    rows = isl.Map.from_range(points).move_dims(sets.IN, 0, sets.OUT, 0, len(outer))
    total, step = sympy.Integer(0), steps[len(outer)]
    powers = sympy.Poly(term, axis).terms()
    for first, low in rows.dim_min(0).get_pieces():
        for second, high in rows.dim_max(0).get_pieces():
            start, end = _affine(low, outer) / step, _affine(high, outer) / step + 1
            # Faulhaber: x^k sums to B(k + 1, x) / (k + 1), with B a Bernoulli polynomial.
            row = sum(
                c
                * step**k
                * (sympy.bernoulli(k + 1, end) - sympy.bernoulli(k + 1, start))
                / (k + 1)
                for (k,), c in powers
            )
            total += _sum(sympy.expand(row), (first & second).remove_divs(), outer, steps, here)
    return total


def _affine(aff: isl.Aff, axes: Sequence[sympy.Dummy]) -> sympy.Expr:
    """With floor(e) read as e."""
    total = sympy.Rational(str(aff.get_constant_val()))
    for kind in (sets.PARAM, sets.IN, isl.dim_type.div):
        for at in range(aff.dim(kind)):
            if factor := sympy.Rational(str(aff.get_coefficient_val(kind, at))):
                if kind == isl.dim_type.div:
                    total += factor * _affine(aff.get_div(at), axes)
                else:
                    name = str(aff.get_dim_name(kind, at))
                    total += factor * (axes[at] if kind == sets.IN else symbol(name))
    return total
