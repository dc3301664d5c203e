"""Showing that a polynomial lies between two others whose values are known to be harmless."""

from __future__ import annotations

import islpy as isl

from polyloop.nest.budget import tick
from polyloop.proof.model.polynomial import Algebra, Monomial, Polynomial, is_affine, plus
from polyloop.proof.model.space import SET

_PIECES = 8


class Extent:
    """Some values of polynomials. It tells which others lie between the least and the greatest."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._ends: dict[bool, list[tuple[isl.Set, Polynomial]]] = {}
        self._members: list[tuple[Polynomial, isl.Set]] = []

    def add(self, polynomial: Polynomial, domain: isl.Set) -> None:
        self._members.append((polynomial, domain))
        self._ends.clear()

    def outside(self, low: Polynomial, high: Polynomial, domain: isl.Set) -> isl.Set:
        """The points at which `low` may be under all of them, or `high` over all."""
        return self.beyond(low, domain, False) | self.beyond(high, domain, True)

    def beyond(self, polynomial: Polynomial, domain: isl.Set, upward: bool) -> isl.Set:
        factors = {factor for monomial in polynomial for factor in monomial}
        # With a negative stride, the other end is the higher.
        for highest in (upward, not upward):
            ends = self._extremes(highest) if self._algebra.space.matters(domain) else []
            for where, end in sorted(
                ends, key=lambda pair: len(pair[1].keys() ^ polynomial.keys())
            ):
                tick()
                is_related = (
                    is_affine(end)
                    or not factors.isdisjoint(f for m in end for f in m)
                    or len(factors) < 2
                )
                if is_related and self._algebra.space.matters(domain & where):
                    room = plus(end, polynomial, -1) if upward else plus(polynomial, end, -1)
                    rest = (
                        domain.subtract(where) | self._algebra.maybe_negative(room, domain & where)
                    ).coalesce()
                    domain = (
                        rest if rest.n_basic_set() <= max(domain.n_basic_set(), _PIECES) else domain
                    )
        return domain

    def _extremes(self, highest: bool) -> list[tuple[isl.Set, Polynomial]]:
        """For each set of monomials, the value whose coefficients come last or first."""
        if highest not in self._ends:
            algebra, space = self._algebra, self._algebra.space
            strides = algebra.strides(polynomial for polynomial, _ in self._members)
            groups: dict[tuple[Monomial, ...], isl.Set] = {}
            for polynomial, domain in self._members:
                polynomial = algebra.regrouped(polynomial, strides, domain)
                keys = tuple(sorted(polynomial, key=lambda m: (-len(m), [f.serial for f in m])))
                points = algebra.coordinates((polynomial[key] for key in keys), domain).range()
                groups[keys] = groups[keys] | points if keys in groups else points
            ends: list[tuple[isl.Set, Polynomial]] = []
            for keys, points in groups.items():
                best = points.coalesce().lexmax() if highest else points.coalesce().lexmin()
                for piece in map(isl.Set.from_basic_set, best.get_basic_sets()):
                    values = (
                        space.simplified(algebra.extreme(piece, at, True), space.inputs(piece))
                        for at in range(piece.dim(SET))
                    )
                    ends.append((space.inputs(piece), dict(zip(keys, values, strict=True))))
            self._ends[highest] = ends
        return self._ends[highest]
