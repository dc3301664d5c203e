"""Integers such as `i * n + j`, which isl cannot hold as one function.

Each is a sum of monomials. A monomial is a product of factors that stay the same throughout, and
has a coefficient that is piecewise affine in the counters.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from math import inf, prod

import islpy as isl

from polyloop.nest.budget import tick
from polyloop.proof.model.space import PARAM, Space, content, divided, fixed, scaled

_serials = count()
_BOUNDS = 5


@dataclass(frozen=True, eq=False)
class Factor:
    """It has no `value` if it is the address of an object."""

    value: isl.PwAff | None
    serial: int = field(default_factory=lambda: next(_serials))


Monomial = tuple[Factor, ...]
Polynomial = Mapping[Monomial, isl.PwAff]
"""It always has the empty monomial."""


def is_affine(polynomial: Polynomial) -> bool:
    return len(polynomial) == 1


def has_address(polynomial: Polynomial) -> bool:
    return any(factor.value is None for monomial in polynomial for factor in monomial)


def _monomial(factors: Iterable[Factor]) -> Monomial:
    return tuple(sorted(factors, key=lambda factor: factor.serial))


def summed(parts: Iterable[tuple[Monomial, isl.PwAff]]) -> dict[Monomial, isl.PwAff]:
    total: dict[Monomial, isl.PwAff] = {}
    for monomial, coefficient in parts:
        total[monomial] = total[monomial].add(coefficient) if monomial in total else coefficient
    return {m: c for m, c in total.items() if not m or fixed(c) != 0}


def plus(first: Polynomial, second: Polynomial, factor: int = 1) -> Polynomial:
    """`first + factor * second`."""
    return summed([*first.items(), *((m, scaled(c, factor)) for m, c in second.items())])


def times(polynomial: Polynomial, factor: int) -> Polynomial:
    return summed((m, scaled(c, factor)) for m, c in polynomial.items())


def spelling(polynomial: Polynomial) -> frozenset[tuple[Monomial, str]]:
    """Polynomials with the same spelling are equal."""
    return frozenset((m, _text(c)) for m, c in polynomial.items())


def _text(value: isl.PwAff) -> str:
    value = value.drop_unused_params()
    names = sorted(
        (value.get_dim_id(PARAM, at) for at in range(value.dim(PARAM))), key=isl.Id.get_name
    )
    order = reduce(isl.Space.add_param_id, names, isl.Space.params_alloc(value.get_ctx(), 0))
    return str(value.align_params(order)).partition("{")[2]


def without(monomial: Monomial) -> Iterator[tuple[isl.PwAff, Monomial]]:
    """Each factor that has a value, with the product of the others."""
    for at, factor in enumerate(monomial):
        if factor.value is not None:
            yield factor.value, monomial[:at] + monomial[at + 1 :]


class Algebra:
    """The operations that depend on where a polynomial is evaluated."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._factors: dict[str, Factor] = {}
        self.fixing = space.everywhere
        """The equations that hold for all inputs of the case."""

    def constant(self, value: int) -> Polynomial:
        return {(): self.space.constant(value)}

    def varies(self, polynomial: Polynomial) -> bool:
        return any(map(self.space.varies, polynomial.values()))

    def _factor(self, value: isl.PwAff, domain: isl.Set) -> tuple[int, Monomial]:
        """As a number times at most one factor."""
        value = self.space.simplified(
            value, self.space.inputs(domain) if value.n_piece() > 1 else domain
        )
        if (known := fixed(value.gist(self.fixing))) is not None:
            return known, ()
        piece = value.get_pieces()[0][1]
        weights = (piece.get_coefficient_val(PARAM, at).sgn() for at in range(piece.dim(PARAM)))
        scale = (content(value) or 1) * (
            next(filter(None, weights), 1) if value.n_piece() == 1 else 1
        )
        value = scaled(divided(value, abs(scale)), scale // abs(scale))
        return scale, (self._factors.setdefault(_text(value), Factor(value)),)

    def product(self, first: Polynomial, second: Polynomial, domain: isl.Set) -> Polynomial | None:
        """None if it would multiply two counters."""
        parts: list[tuple[Monomial, isl.PwAff]] = [((), self.space.constant(0))]
        for one, left in first.items():
            for other, right in second.items():
                factors, coefficient, scale = [*one, *other], None, 1
                for value in (left, right):
                    if (known := fixed(value)) is not None:
                        scale *= known
                    elif not self.space.varies(value):
                        known, own = self._factor(value, domain)
                        scale, factors = scale * known, [*factors, *own]
                    elif coefficient is None:
                        coefficient = value
                    else:
                        return None
                if coefficient is None and len(factors) == 1 and factors[0].value is not None:
                    coefficient, factors = factors[0].value, []
                coefficient = self.space.constant(1) if coefficient is None else coefficient
                parts.append((_monomial(factors), scaled(coefficient, scale)))
        return summed(parts)

    def quotient(
        self, multiples: Polynomial, size: isl.PwAff, domain: isl.Set
    ) -> Polynomial | None:
        """None unless each monomial has this factor."""
        scale, own = (
            (1, ()) if not multiples or self.space.varies(size) else self._factor(size, domain)
        )
        if multiples and not (
            own and all(own[0] in m and content(c) % scale == 0 for m, c in multiples.items())
        ):
            return None
        total = self.constant(0)
        for monomial, coefficient in multiples.items():
            at = monomial.index(own[0])
            rest = {
                (): self.space.constant(0),
                monomial[:at] + monomial[at + 1 :]: self.space.constant(1),
            }
            total = plus(
                total,
                self.product(rest, {(): divided(scaled(coefficient, scale), scale * scale)}, domain)
                or {},
            )
        return total

    def moved(self, polynomial: Polynomial, move: isl.PwMultiAff, domain: isl.Set) -> Polynomial:
        """Its value at the point that `move` gives."""
        total = self.constant(0)
        for monomial, coefficient in polynomial.items():
            if self.space.varies(coefficient):
                coefficient = self.space.simplified(coefficient.pullback_pw_multi_aff(move), domain)
            one = summed([((), self.space.constant(0)), (monomial, self.space.constant(1))])
            total = plus(
                total,
                self.product(one, {(): coefficient}, domain) or {}
                if monomial
                else {(): coefficient},
            )
        return total

    def refactored(self, polynomial: Polynomial, domain: isl.Set) -> Polynomial:
        """The same on `domain`, where its factors may have a simpler form."""
        values = (factor.value for monomial in polynomial for factor in monomial)
        if all(value is None or value.n_piece() == 1 for value in values):
            return polynomial
        total = self.constant(0)
        for monomial, coefficient in polynomial.items():
            part: Polynomial | None = {(): coefficient}
            for factor in monomial:
                part = (
                    part
                    and factor.value is not None
                    and self.product(part, {(): factor.value}, domain)
                ) or None
            total = plus(total, part or {monomial: coefficient})
        return total

    def rebased(self, polynomial: Polynomial, factors: Sequence[Factor]) -> Polynomial:
        """With each factor written as the first of these from which it differs by a constant."""
        parts = []
        for monomial, coefficient in polynomial.items():
            terms: list[tuple[Monomial, isl.PwAff]] = [((), coefficient)]
            for factor in monomial:
                gaps = (
                    (f, fixed(factor.value.sub(f.value)))
                    for f in factors
                    if f.value is not None and factor.value is not None
                )
                other, gap = next(((f, gap) for f, gap in gaps if gap is not None), (factor, 0))
                terms = [
                    *(((*m, other), c) for m, c in terms),
                    *((m, scaled(c, gap)) for m, c in terms if gap),
                ]
            parts += [(_monomial(own), value) for own, value in terms]
        return summed(parts)

    def strides(self, polynomials: Iterable[Polynomial]) -> set[Monomial]:
        """The monomials whose coefficients vary."""
        return {(), *(m for p in polynomials for m, c in p.items() if m and self.space.varies(c))}

    def regrouped(
        self, polynomial: Polynomial, strides: Collection[Monomial], domain: isl.Set
    ) -> Polynomial:
        """The same on `domain`, with only these monomials as far as that can be."""
        if all(monomial in strides for monomial in polynomial):
            return polynomial
        pool = _monomial({factor for monomial in strides for factor in monomial})
        parts = []
        for monomial, coefficient in polynomial.items():
            if monomial not in strides:
                pairs = [self._among(factor, pool, domain) for factor in monomial]
                monomial = _monomial(factor for _, own in pairs for factor in own)
                coefficient = reduce(scaled, (scale for scale, _ in pairs), coefficient)
            if monomial not in strides and (known := fixed(coefficient)) is not None:
                lower = (
                    (scaled(value, known), rest)
                    for value, rest in without(monomial)
                    if rest in strides
                )
                coefficient, monomial = next(lower, (coefficient, monomial))
            parts.append((monomial, coefficient))
        return summed(parts)

    def _among(
        self, factor: Factor, pool: Sequence[Factor], domain: isl.Set
    ) -> tuple[int, Monomial]:
        if factor in pool or factor.value is None:
            return 1, (factor,)
        scale, own = self._factor(factor.value, domain)
        for other in pool if own else ():
            value = own[0].value
            if (
                other.value is not None
                and value is not None
                and not self.space.matters(value.ne_set(other.value) & domain)
            ):
                return scale, (other,)
        return scale, own

    def equal_pairs(self, first: Polynomial, second: Polynomial, pairs: isl.Map) -> isl.Map:
        """Those of the pairs of points at which the two are surely equal."""
        if first.keys() != second.keys():
            common = self.strides([first, second])
            if len(common) == 1:
                common |= {rest for m in first for _, rest in without(m)} & {
                    rest for m in second for _, rest in without(m)
                }
            second = self.regrouped(second, common | first.keys(), pairs.range())
            if first.keys() != second.keys():
                first = self.regrouped(first, common, pairs.domain())
                second = self.regrouped(second, common, pairs.range())
        zero = self.space.constant(0)
        for monomial in {**first, **second}:
            pairs &= first.get(monomial, zero).eq_map(second.get(monomial, zero))
        return pairs

    def coordinates(self, values: Iterable[isl.PwAff], domain: isl.Set) -> isl.Map:
        """From each point of the domain to these values."""
        maps = map(isl.Map.from_pw_aff, values)
        return reduce(isl.Map.flat_range_product, maps, isl.Map.from_domain(domain))

    def maybe_negative(self, polynomial: Polynomial, domain: isl.Set) -> isl.Set:
        """The points of the domain at which it is not shown to be zero or more.

        If `c >= k` and `n >= 0`, then `c * n >= k * n`, which has one factor less.
        """
        space = self.space
        tick()
        if domain.is_empty() or has_address(polynomial):
            return domain
        if is_affine(polynomial):
            return domain & polynomial[()].lt_set(space.constant(0))
        polynomial = self.regrouped(polynomial, self.strides([polynomial]), domain)
        if is_affine(polynomial):
            return self.maybe_negative(polynomial, domain)
        top = max(polynomial, key=lambda m: (len(m), fixed(polynomial[m]) is not None))
        coefficient, rest = polynomial[top], {m: c for m, c in polynomial.items() if m != top}

        def company(pair: tuple[isl.PwAff, Monomial]) -> tuple[bool, int]:
            return pair[1] in rest, sum(set(pair[1]) <= set(other) for other in rest)

        factor, lower = max(without(top), key=company)
        if (known := fixed(coefficient)) is not None:
            return self.maybe_negative(plus(rest, {lower: scaled(factor, known)}), domain)
        unit, zero = content(coefficient) or 1, space.constant(0)
        signs = [(value.lt_set(zero), value.zero_set()) for value, _ in without(top)]
        left = domain & space.union(below for below, _ in signs)
        remaining, unbounded = domain, space.nowhere
        if not coefficient.intersect_domain(domain).min_val().is_int():
            bound = space.constant(-unit)
            remaining, unbounded = (
                domain & coefficient.ge_set(bound),
                domain & coefficient.lt_set(bound),
            )
        for turn in range(_BOUNDS):
            if not (least := coefficient.intersect_domain(remaining).min_val()).is_int():
                break
            bound = space.constant(least.to_python())
            lowered = plus(rest, {lower: scaled(factor, least.to_python())})
            remaining = self.maybe_negative(lowered, remaining)
            left |= remaining if turn == _BOUNDS - 1 else remaining & coefficient.le_set(bound)
            # The next bound that is worth a try is zero, or else the next value.
            skipped = (
                coefficient.lt_set(zero)
                if least.to_python() < -2 * unit
                else coefficient.le_set(bound)
            )
            left, remaining = left | (remaining & skipped), remaining.subtract(skipped)
        else:
            remaining = space.nowhere
        remaining |= unbounded
        if (left := left | remaining).is_empty():
            return left
        # Without it the sum is no larger, if it is zero or a product of two negative numbers.
        vanishing = space.union(none for _, none in signs) | coefficient.zero_set()
        if len(top) == 1:
            vanishing |= signs[0][0] & coefficient.le_set(zero)
        return left.subtract(vanishing) | self.maybe_negative(rest, left & vanishing)

    def magnitude(self, polynomial: Polynomial) -> float:
        """A bound for all values of the parameters."""

        def most(value: isl.PwAff | None) -> float:
            if value is None:
                return inf
            own = value.intersect_domain(self.space.bounded(value.domain()))
            return max(
                abs(end.to_python()) if end.is_int() else inf
                for end in (own.min_val(), own.max_val())
            )

        return sum(
            prod([most(c), *(most(factor.value) for factor in m)]) for m, c in polynomial.items()
        )

    def extreme(self, points: isl.Set, at: int, highest: bool) -> isl.PwAff:
        """Of one coordinate, as a function of the parameters."""
        found = points.dim_max(at) if highest else points.dim_min(at)
        return found.insert_domain(
            self.space.everywhere.get_space().align_params(found.get_space())
        ).coalesce()
