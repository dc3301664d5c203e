"""Flat subscripts with run-time row lengths: `A[i * n + j]` is `A[i][j]` while 0 <= j < n."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import gcd

import islpy as isl

from polyloop.lift.affine import Context, Converter
from polyloop.lift.cases import cases, pieced
from polyloop.nest import sets
from polyloop.tree.expr import Binary, Cast, Const, Expr, Fitting, Unary, walk, with_meanings
from polyloop.tree.types import Int

_MOST_TERMS = 32
# A smaller factor is more often the stride of windows that overlap.
_SHORTEST_ROW = 8
_ADDRESS_BITS = 56

Factors = tuple[isl.PwAff, ...]


@dataclass(frozen=True)
class Term:
    """`coefficient` times the `factors`, which involve no counter. None stands for data."""

    coefficient: isl.PwAff | None
    factors: Factors = ()

    @property
    def varies(self) -> bool:
        return self.coefficient is None or _has_counter(self.coefficient)


@dataclass(frozen=True)
class Expansion:
    """The sum of the terms, provided that it fits a type that holds `bits` bits.

    It is a subscript's value at the points in `where`.
    """

    terms: tuple[Term, ...]
    bits: int | None
    where: isl.Set


def _has_counter(value: isl.PwAff) -> bool:
    return any(map(sets.is_counter, sets.names(value)))


def has_product(index: Expr) -> bool:
    return any(isinstance(part, Binary) and part.op == "*" for part in walk(with_meanings(index)))


def expand(index: Expr, converter: Converter, site: Context) -> list[Expansion]:
    """One for each outcome of the tests in it that choose among products, as `y ? at - n : at`."""
    converter.products = False
    try:
        return [
            _expansion(own, converter, at, site.where) for own, at in cases(index, converter, site)
        ]
    finally:
        converter.products = True


def _expansion(index: Expr, converter: Converter, site: Context, whole: isl.Set) -> Expansion:
    """Terms are simplified for the `whole` of it, or `n` might turn into `x + 1` at an edge."""
    wrapping: list[Int] = []

    def terms(expr: Expr) -> list[Term]:
        value = converter.attempt(lambda: converter.value(expr, site))
        if value is not None:
            value = sets.coalesced(value.gist(whole))
            if _has_counter(value) or sets.as_constant(value) is not None:
                return [Term(value)]
            return [Term(sets.constant(1), (value,))]
        match expr:
            case Cast(operand, Int() as kind) if isinstance(operand.type, Int):
                wrapping.extend(
                    [] if kind.holds(operand.type) or isinstance(expr, Fitting) else [kind]
                )
                return terms(operand)
            case Unary("-", operand, Int() as kind, wraps):
                wrapping.extend([kind] * wraps)
                return _negated(terms(operand))
            case Binary("+" | "-" | "*" as op, left, right, Int() as kind, wraps):
                is_exact = op != "*" and _is_narrow(left, kind) and _is_narrow(right, kind)
                wrapping.extend([kind] if wraps and not is_exact else [])
                first, second = terms(left), terms(right)
                if op != "*":
                    return first + (second if op == "+" else _negated(second))
                if len(first) * len(second) <= _MOST_TERMS:
                    return [_times(a, b) for a, b in product(first, second)]
        return [Term(None)]

    found = tuple(terms(index))
    bits = min((kind.high.bit_length() for kind in wrapping), default=None)
    return Expansion(found, bits, site.where)


def _is_narrow(expr: Expr, kind: Int) -> bool:
    """Whether it is so small that the type holds any sum or difference of two such values."""
    match expr:
        case Cast(Expr(type=Int(bits))):
            return kind.signed and bits <= kind.bits - 2
        case Const(value, name=None):
            return kind.signed and abs(value) <= kind.high // 4
    return False


def _negated(terms: list[Term]) -> list[Term]:
    return [Term(t.coefficient and t.coefficient.neg(), t.factors) for t in terms]


def _times(first: Term, second: Term) -> Term:
    a, b = first.coefficient, second.coefficient
    unknown = a is None or b is None or (first.varies and second.varies)
    return Term(None if unknown or not a or not b else a.mul(b), first.factors + second.factors)


def _without(factors: Factors, removed: Factors) -> Factors | None:
    rest = list(factors)
    for factor in removed:
        at = next((k for k, other in enumerate(rest) if other.is_equal(factor)), None)
        if at is None:
            return None
        del rest[at]
    return tuple(rest)


def row_lengths(polynomials: list[Expansion]) -> Factors | None:
    """The lengths of the inner dimensions, outermost first; None if the strides do not nest."""
    lengths: Factors = ()
    strides = (term.factors for p in polynomials for term in p.terms if term.varies)
    for stride in sorted(strides, key=len):
        extra = _without(stride, lengths)
        if extra is None or len(extra) > 1:
            return None
        lengths = extra + lengths
    return lengths


def _content(value: isl.PwAff | None) -> int:
    """The largest number that is seen to divide it."""
    numbers = [] if value else [1]
    for _, aff in value.get_pieces() if value else ():
        if aff.dim(isl.dim_type.div) or not aff.get_denominator_val().is_one():
            return 1
        slopes = (aff.get_coefficient_val(sets.PARAM, at) for at in range(aff.dim(sets.PARAM)))
        numbers += [int(number.to_python()) for number in (aff.get_constant_val(), *slopes)]
    return gcd(*numbers)


def with_plain_factors(polynomial: Expansion) -> Expansion:
    """With `3 * n` as three times the factor `n`, so that it nests with a stride of `n`."""

    def plain(term: Term) -> Term:
        coefficient, factors = term.coefficient, []
        for factor in term.factors:
            times = sets.val(_content(factor) or 1)
            coefficient = coefficient and coefficient.scale_val(times)
            factors.append(factor.scale_down_val(times))
        return Term(coefficient, tuple(factors))

    return replace(polynomial, terms=tuple(map(plain, polynomial.terms)))


def in_whole_rows(polynomials: list[Expansion], length: isl.PwAff) -> list[Expansion]:
    """With rows k times as long, if each step is by k of them, as in `A[2 * (i * n + j)]`."""
    own = [t for p in polynomials for t in p.terms if _without(t.factors, (length,)) is not None]
    if (times := gcd(*(_content(term.coefficient) for term in own))) < 2:
        return polynomials

    def scaled(term: Term) -> Term:
        if (rest := _without(term.factors, (length,))) is None or not term.coefficient:
            return term
        factor = sets.val(times)
        return Term(term.coefficient.scale_down_val(factor), (*rest, length.scale_val(factor)))

    return [replace(p, terms=tuple(map(scaled, p.terms))) for p in polynomials]


def split(
    polynomials: list[Expansion], lengths: Factors
) -> tuple[list[isl.PwAff | None], isl.Set] | None:
    """One subscript for each dimension, and the points at which one of them leaves its row."""
    found = [parts for polynomial in polynomials if (parts := _split(polynomial, lengths))]
    if len(found) < len(polynomials):
        return None
    places, dimensions = (
        [p.where for p in polynomials],
        zip(*(own for own, _ in found), strict=True),
    )
    indices = [pieced(list(zip(places, own, strict=True))) for own in dimensions]
    return indices, reduce(isl.Set.union, (outside for _, outside in found))


def _split(
    polynomial: Expansion, lengths: Factors
) -> tuple[list[isl.PwAff | None], isl.Set] | None:
    where = polynomial.where
    indices: list[isl.PwAff | None] = [sets.constant(0)] * (len(lengths) + 1)
    for term in polynomial.terms:
        found = ((at, _without(term.factors, lengths[at:])) for at in range(len(indices)))
        at, rest = next((at, rest) for at, rest in found if rest is not None)
        if len(rest) > 1 or (rest and term.varies) or (at and term.coefficient is None):
            return None
        value, index = term.coefficient, indices[at]
        value = value.mul(rest[0]) if value and rest else value
        indices[at] = index.add(value) if index and value else None
    outside = sets.NOWHERE
    for at in reversed(range(1, len(indices))):
        index, outer = indices[at], indices[at - 1]
        assert index
        pieces = [(where & part, isl.PwAff.from_aff(aff)) for part, aff in index.get_pieces()]
        carried, moved = [], []
        for part, value in pieces if pieces[1:] else [(where, index)]:
            carry, inside, escapes = _in_row(value, lengths[at - 1], part)
            carried.append((part, outer and sets.shifted(outer, carry)))
            moved.append((part, inside))
            outside |= escapes
        indices[at - 1 : at + 1] = pieced(carried), pieced(moved)
    if polynomial.bits is not None:
        if indices[0] is None:
            return None
        # With each factor below this bound, the product cannot wrap.
        limit = (1 << min(polynomial.bits, 62) // len(indices)) - 1
        for value in (indices[0], *lengths):
            outside |= where - sets.between(value, 0, limit)
    return indices, outside


def multipliers(
    polynomials: list[Expansion],
) -> tuple[tuple[Factors, ...], isl.Set, isl.Set] | None:
    """For subscripts that are no rows: their products, and the multipliers that those get.

    Last come the parameters at which no product is negative and no sum wraps.
    """
    products: list[Factors] = []
    sums: list[dict[int, isl.PwAff]] = []
    for polynomial in polynomials:
        own: dict[int, isl.PwAff] = {}
        sums.append(own)
        for term in polynomial.terms:
            if term.coefficient is None:
                return None
            same = (k for k, other in enumerate(products) if _without(other, term.factors) == ())
            at = next(same, len(products))
            products[at:] = products[at:] or [term.factors]
            own[at] = own.get(at, sets.constant(0)).add(term.coefficient)
    cells, outside = [], sets.NOWHERE
    for own, polynomial in zip(sums, polynomials, strict=True):
        where = polynomial.where
        bits = min(polynomial.bits or _ADDRESS_BITS, _ADDRESS_BITS)
        for at, value in own.items():
            limit = (1 << (bits - len(own).bit_length()) // (len(products[at]) + 1)) - 1
            outside |= where - sets.between(value, -limit * (bits == _ADDRESS_BITS), limit)
            for factor in products[at]:
                outside |= where - sets.between(factor, 0, limit)
        row = [own.get(at, sets.constant(0)) for at in range(len(products))]
        cells.append(sets.without_counters(sets.relation(where, row).range()))
    small = sets.coalesced(sets.without_counters(outside).params()).complement()
    return tuple(products), sets.joined(cells), sets.coalesced(small)


def crowded(indices: list[tuple[isl.PwAff, isl.Set]]) -> Iterator[isl.Set]:
    """For constant row lengths, as in `A[i * 512 + j]`: the parameters at which rows overlap.

    Each index comes with the points at which it is used.
    """
    if not all(index.n_piece() == 1 for index, _ in indices):
        return
    forms = [(index.get_pieces()[0][1], where) for index, where in indices]
    if not all(aff.get_denominator_val().is_one() for aff, _ in forms):
        return
    slopes = [
        {
            name: int(aff.get_coefficient_val(sets.PARAM, at).to_python())
            for name, (_, at) in aff.get_domain_space().get_var_dict(sets.PARAM).items()
        }
        for aff, _ in forms
    ]
    steps = {abs(slope) for own in slopes for name, slope in own.items() if sets.is_counter(name)}
    for length in sorted(steps - {0})[1:]:
        columns = []
        for (aff, where), own in zip(forms, slopes, strict=True):
            column = isl.PwAff.from_aff(aff)
            for name in (name for name, slope in own.items() if slope % length == 0):
                column = column.sub(sets.variable(name).scale_val(sets.val(own[name])))
            rows = round(int(aff.get_constant_val().floor().to_python()) / length)
            columns.append(sets.relation(where, [sets.shifted(column, -rows * length)]).range())
        if (
            length >= _SHORTEST_ROW
            and (used := sets.without_counters(sets.joined(columns))).is_bounded()
        ):
            far = sets.shifted(used.dim_max(0).sub(used.dim_min(0)), -length).nonneg_set()
            yield sets.EVERYWHERE.intersect_params(far.params())


def _in_row(index: isl.PwAff, length: isl.PwAff, where: isl.Set) -> tuple[int, isl.PwAff, isl.Set]:
    """Carry a whole row in or out if that keeps the index in its row, as for `i * n + j - n`."""
    options = []
    for carry in (0, -1, 1):
        moved = index.sub(length.scale_val(sets.val(carry)))
        escapes = where - (moved.nonneg_set() & moved.lt_set(length))
        if escapes.is_empty():
            return carry, moved, escapes
        options.append((carry, moved, escapes))
    reached = sets.without_counters(where)
    return next(
        (o for o in options if not reached.is_subset(sets.without_counters(o[2]))), options[0]
    )
