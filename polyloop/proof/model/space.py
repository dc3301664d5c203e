"""The one space of isl in which both versions are described.

A point has a counter for each level of loops, and then the lane of a vector. Whatever lies outside
a loop ignores its counter. The parameters are the integers that stay the same throughout.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce
from itertools import product
from math import gcd

import islpy as isl

SET, IN, OUT, PARAM = isl.dim_type.set, isl.dim_type.in_, isl.dim_type.out, isl.dim_type.param
_SUSPECTS, _EXTREMA = 6, 6


@cache
def number(value: int) -> isl.Val:
    return isl.Val(str(value))


def scaled(value: isl.PwAff, factor: int) -> isl.PwAff:
    return value if factor == 1 else value.scale_val(number(factor))


def divided(value: isl.PwAff, divisor: int) -> isl.PwAff:
    """Rounded down."""
    return value if divisor == 1 else value.scale_down_val(number(divisor)).floor()


def fixed(value: isl.PwAff) -> int | None:
    """The number that it is, if it is written as one."""
    if value.n_piece() != 1 or not value.is_cst():
        return None
    return int(value.get_pieces()[0][1].get_constant_val().to_python())


def content(value: isl.PwAff, constant: bool = True) -> int:
    """A number that divides it everywhere, or all of it but its `constant`. Zero for zero."""
    found = 0
    for _, piece in value.get_pieces():
        if not piece.get_denominator_val().is_one():
            return 1
        kinds = PARAM, IN, isl.dim_type.div
        factors = [
            piece.get_coefficient_val(kind, at) for kind in kinds for at in range(piece.dim(kind))
        ]
        factors += [piece.get_constant_val()] if constant else []
        found = gcd(found, *(factor.to_python() for factor in factors))
    return found


def _distinct(pieces: Iterable[isl.Aff]) -> list[isl.PwAff]:
    found: list[isl.PwAff] = []
    for piece in map(isl.PwAff.from_aff, pieces):
        found += [] if any(piece.plain_is_equal(other) for other in found) else [piece]
    return found


def less(low: isl.PwAff, high: isl.PwAff) -> isl.Set:
    """Where the one is under the other. That is one piece for a maximum under a minimum."""

    def operands(
        value: isl.PwAff, beats: Callable[[isl.PwAff, isl.PwAff], isl.Set]
    ) -> list[isl.PwAff]:
        wholes = (
            _distinct(piece for _, piece in value.get_pieces()) if value.n_piece() > 1 else [value]
        )
        is_extreme = len(wholes) <= _EXTREMA and all(beats(own, value).is_empty() for own in wholes)
        return wholes if is_extreme and value.domain().complement().is_empty() else [value]

    if low.n_piece() == high.n_piece() == 1:
        return low.lt_set(high)
    pairs = product(operands(low, isl.PwAff.gt_set), operands(high, isl.PwAff.lt_set))
    return reduce(isl.Set.intersect, (one.lt_set(other) for one, other in pairs))


def coalesced(pairs: isl.Map) -> isl.Map:
    """isl fails on a few maps with divisions."""
    try:
        return pairs.coalesce()
    except isl.Error as error:
        if "tableau" not in str(error):
            raise
        return pairs


def forgotten(where: isl.Set, first: int, count: int) -> isl.Set:
    """With any values of these counters."""
    return where.project_out(SET, first, count).insert_dims(SET, first, count)


class Space:
    """`undefined` has the parameters for which the first version is known to be undefined."""

    def __init__(self, depth: int) -> None:
        self.lane, self.size = depth, depth + 1
        self._space = isl.Space.set_alloc(isl.DEFAULT_CONTEXT, 0, self.size)
        self.everywhere = isl.Set.universe(self._space)
        self.nowhere = self.undefined = isl.Set.empty(self._space)
        self.identity = self.everywhere.identity()
        self.ranges: dict[str, tuple[int, int]] = {}
        self.titles: dict[str, str] = {}
        self._limits: dict[tuple[str, ...], isl.Set] = {}
        self.constant = cache(self._constant)
        self.counter = cache(self._counter)
        self.lanes = cache(self._lanes)
        self.alike = cache(self._alike)
        self.keeping = cache(self._keeping)

    def _constant(self, value: int) -> isl.PwAff:
        return isl.PwAff.from_aff(
            isl.Aff.val_on_domain(isl.LocalSpace.from_space(self._space), number(value))
        )

    def _counter(self, at: int) -> isl.PwAff:
        return isl.PwAff.var_on_domain(isl.LocalSpace.from_space(self._space), SET, at)

    def _lanes(self, count: int) -> isl.Set:
        lane = self.counter(self.lane)
        return lane.nonneg_set() & lane.lt_set(self.constant(count))

    def _alike(self, counters: tuple[int, ...]) -> isl.Map:
        """The pairs of points that agree in these counters."""
        pairs = isl.Map.from_domain_and_range(self.everywhere, self.everywhere)
        return reduce(lambda found, at: found.equate(IN, at, OUT, at), counters, pairs)

    def _keeping(self, counters: tuple[int, ...]) -> isl.Map:
        """Sets all other counters to zero."""
        others = (at for at in range(self.size) if at not in counters)
        return reduce(
            lambda found, at: found.fix_val(OUT, at, number(0)), others, self.alike(counters)
        )

    def narrowing(self, depth: int, has_lanes: bool) -> isl.Map:
        """Sets to zero the counters that mean nothing at this depth."""
        return self.keeping((*range(depth), *([self.lane] if has_lanes else [])))

    def parameter(self, low: int, high: int, title: str = "") -> isl.PwAff:
        name = f"p{len(self.ranges)}"
        self.ranges[name], self.titles[name] = (low, high), title
        return self._parameter(name)

    def _parameter(self, name: str) -> isl.PwAff:
        return isl.PwAff.param_on_domain_id(self.everywhere, isl.Id(name))

    def setting(self, at: int, value: isl.PwAff) -> isl.PwMultiAff:
        """The function that gives one counter another value."""
        return isl.PwMultiAff.identity(self._space.map_from_set()).set_pw_aff(at, value)

    def varies(self, value: isl.PwAff) -> bool:
        return bool(value.involves_dims(IN, 0, self.size))

    def bounded(self, where: isl.Set) -> isl.Set:
        """Where also each parameter fits its type. Sets are simpler without that."""
        names = tuple(map(str, where.get_var_names(PARAM)))
        if names not in self._limits:
            limits = self.everywhere.align_params(where.get_space())
            for name in names:
                low, high = map(self.constant, self.ranges[name])
                limits &= low.le_set(self._parameter(name)) & high.ge_set(self._parameter(name))
            self._limits[names] = limits
        return where & self._limits[names]

    def matters(self, where: isl.Set) -> bool:
        """Whether it has a point for some input on which the first version may be defined."""
        if where.is_empty():
            return False
        if self._is_usual(where.sample_point()):
            return True
        return not self._with_all(where).is_subset(self.undefined)

    def _is_usual(self, point: isl.Point) -> bool:
        """A quick test, since isl is slow on the limits of types."""
        space = point.get_space()
        for at in range(space.dim(PARAM)):
            low, high = self.ranges[str(space.get_dim_name(PARAM, at))]
            if not low <= point.get_coordinate_val(PARAM, at).to_python() <= high:
                return False
        if self.undefined.plain_is_empty():
            return True
        own = isl.Set.from_point(point).align_params(self.undefined.get_space())
        for at in range(own.dim(PARAM)):
            if not own.involves_dims(PARAM, at, 1):
                own = own.fix_val(PARAM, at, number(1))
        return bool(own.is_disjoint(self.undefined))

    def _with_all(self, where: isl.Set) -> isl.Set:
        return self.bounded(where.align_params(self.undefined.get_space()))

    def inputs(self, where: isl.Set | isl.Map) -> isl.Set:
        """All points, for the parameters at which it has one."""
        return self.everywhere.intersect_params(where.params())

    def excuse(self, where: isl.Set) -> None:
        """The first version does something undefined at these points."""
        if self.matters(where):
            limits = self.bounded(isl.Set.universe(where.get_space()))
            self.undefined = (
                self.undefined | self.inputs(self.bounded(where)).gist(limits)
            ).coalesce()

    def tidy(self, where: isl.Set) -> isl.Set:
        """The same set for all inputs that matter, in fewer pieces."""
        if where.n_basic_set() < 2:
            return where if self.matters(where) else self.nowhere
        pieces = map(isl.Set.from_basic_set, where.get_basic_sets())
        if (where := self.union(filter(self.matters, pieces)).coalesce()).n_basic_set() < 2:
            return where
        hull = isl.Set.from_basic_set(where.unshifted_simple_hull())
        return hull.remove_redundancies() if hull.is_subset(where) else where

    def union(self, parts: Iterable[isl.Set]) -> isl.Set:
        return reduce(isl.Set.union, parts, self.nowhere)

    def cases(self, parts: Iterable[tuple[isl.Set, isl.PwAff]], domain: isl.Set) -> isl.PwAff:
        """A function that is right on `domain`, from its values on disjoint parts of that."""
        parts = list(parts)
        if all(value.plain_is_equal(parts[0][1]) for _, value in parts[1:]):
            return parts[0][1]
        pieces = (value.intersect_domain(where) for where, value in parts)
        return self.simplified(reduce(isl.PwAff.union_add, pieces), domain)

    def simplified(self, value: isl.PwAff, domain: isl.Set) -> isl.PwAff:
        """The same on `domain`, and anything elsewhere."""
        if value.n_piece() == 1:
            return isl.PwAff.from_aff(value.get_pieces()[0][1])
        live = [
            (where, piece) for where, piece in value.get_pieces() if self.matters(where & domain)
        ]
        for _, piece in live:
            whole = isl.PwAff.from_aff(piece)
            others = (
                isl.PwAff.from_aff(p).ne_set(whole) & w & domain for w, p in live if p is not piece
            )
            if not any(map(self.matters, others)):
                return whole
        if not live:
            return self.constant(0)
        wholes = _distinct(piece for _, piece in live)
        for beats, extreme in (
            (isl.PwAff.gt_set, isl.PwAff.max),
            (isl.PwAff.lt_set, isl.PwAff.min),
        ):
            beaten = (
                beats(other, isl.PwAff.from_aff(p)) & w & domain
                for w, p in live
                for other in wholes
            )
            if len(wholes) <= _EXTREMA and not any(map(self.matters, beaten)):
                return reduce(extreme, wholes).coalesce()
        kept = reduce(isl.PwAff.union_add, (isl.PwAff.alloc(*pair) for pair in live))
        return kept.coalesce().gist(isl.Set.from_basic_set(domain.remove_divs().simple_hull()))

    def examples(self, where: isl.Set) -> tuple[dict[str, int], ...]:
        """Small values of the named parameters at which it has a point, the smallest first."""
        where = self._with_all(self.inputs(where)).subtract(self.undefined).params()
        names = [str(name) for name in where.get_var_names(PARAM)]
        points = where.from_params().move_dims(SET, 0, PARAM, 0, len(names))
        found = []
        for piece in points.get_basic_sets()[: 4 * _SUSPECTS]:
            for least in (1, 0, None):
                part = isl.Set.from_basic_set(piece)
                for at in range(len(names)) if least is not None else ():
                    raised = part.lower_bound_val(SET, at, number(least or 0))
                    part = part if raised.is_empty() else raised
                if not part.is_empty():
                    point = (part.lexmin() if least is not None else part).sample_point()
                    found.append(
                        tuple(
                            point.get_coordinate_val(SET, at).to_python()
                            for at in range(len(names))
                        )
                    )
                    break
        ordered = sorted(set(found), key=lambda point: sum(map(abs, point)))[:_SUSPECTS]
        titles = [self.titles[name] for name in names]
        return tuple({t: v for t, v in zip(titles, point, strict=True) if t} for point in ordered)
