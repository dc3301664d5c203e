"""A statement's code without the offset of its tile, where that cancels out."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce

import islpy as isl

from polyloop.lift import delinearize
from polyloop.lift.affine import Context, Converter
from polyloop.lift.execute import Draft
from polyloop.nest import sets
from polyloop.nest.model import Affine
from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Binary,
    Call,
    Expr,
    Fitting,
    Index,
    converted,
    operands,
    rewrite,
    substitute,
    walk,
    with_operands,
)
from polyloop.tree.stmt import map_expressions, mentioned
from polyloop.tree.types import LONG, Int


class Remains(Exception):
    """A value really depends on the offset."""


def at(expr: Expr, key: str, value: isl.PwAff) -> Expr:
    """With `value` in place of a counter."""

    def rule(part: Expr) -> Expr | None:
        if isinstance(part, Affine) and key in sets.names(part.value):
            return replace(part, value=sets.value_at(part.value, key, value))
        return None

    return rewrite(expr, rule)


def changed(draft: Draft, change: Callable[[Expr], Expr]) -> Draft:
    """With its code changed, and the closed forms of the variables that this still has."""
    [body] = map_expressions((draft.body,), change)
    used = mentioned([body])
    return replace(draft, body=body, forms={s: f for s, f in draft.forms.items() if s in used})


def moved(draft: Draft, key: str, value: isl.PwAff) -> Draft:
    """With `value` in place of a counter."""
    forms = {symbol: at(form, key, value) for symbol, form in draft.forms.items()}
    draft = replace(draft, where=sets.set_at(draft.where, key, value), forms=forms)
    return changed(draft, lambda expr: at(expr, key, value))


def without(draft: Draft, key: str, converter: Converter) -> Draft:
    """Code that does the same and does not name this counter. Raises `Remains`.

    A variable keeps its name where it can, as `i` does in `i = start + ii`.
    """
    cancel = _Cancelling(key, converter, Context(draft.where, draft.body.origin, certain=False))
    forms, lost = {}, {}
    for symbol, form in draft.forms.items():
        try:
            forms[symbol] = cancel.of(form)
        except Remains:
            lost[symbol] = form

    def plain(expr: Expr) -> Expr:
        # What cancels a lost variable may hide in the form of another.
        return (
            cancel.of(substitute(expr, forms | lost))
            if cancel.is_in(substitute(expr, lost))
            else expr
        )

    return changed(replace(draft, forms=forms), plain)


class _Cancelling:
    def __init__(self, key: str, converter: Converter, site: Context) -> None:
        self._key, self._converter, self._site = key, converter, site

    def is_in(self, expr: Expr) -> bool:
        parts = (part for part in walk(expr) if isinstance(part, Affine))
        return any(self._key in sets.names(part.value) for part in parts)

    def of(self, expr: Expr) -> Expr:
        """As little of it as possible is written anew."""
        if not self.is_in(expr):
            return expr
        match expr:
            case Index(Binary("+" | "-" as op, base, amount), index):
                return self.of(replace(expr, base=base, index=_sum(op, index, amount)))
            case Index(AddressOf(Index(base, first)), index):
                return self.of(replace(expr, base=base, index=_sum("+", index, first)))
            case Call(meaning=Expr() as meaning):
                expr = replace(expr, meaning=self.of(meaning))
        try:
            if isinstance(expr, Affine):
                raise Remains
            return with_operands(expr, [self.of(part) for part in operands(expr)])
        except Remains:
            if not isinstance(expr.type, Int):
                raise
            return self._summed(expr, expr.type)

    def _summed(self, expr: Expr, kind: Int) -> Expr:
        """As a polynomial. If that wraps, it must do so only in the last bits that it has."""
        expansion, *others = delinearize.expand(expr, self._converter, self._site)
        wraps = expansion.bits is not None
        if others or (expansion.bits is not None and expansion.bits < kind.bits - 1):
            raise Remains
        sums: list[tuple[delinearize.Factors, isl.PwAff]] = []
        for term in expansion.terms:
            value, factors = term.coefficient, term.factors
            if value is None:
                raise Remains
            if value.is_cst() and len(factors) == 1:
                value, factors = value.mul(factors[0]), ()
            same = [pair for pair in sums if _are_same(pair[0], factors)]
            sums = [pair for pair in sums if all(pair is not own for own in same)]
            sums.append((factors, reduce(isl.PwAff.add, (own for _, own in same), value)))
        if [factors for factors, _ in sums] == [()] and not wraps:
            return Affine(self._free(sums[0][1]), kind)
        own = kind if wraps else LONG

        def combined(op: str, parts: Iterable[Expr]) -> Expr:
            return reduce(lambda a, b: Binary(op, a, b, own, wraps), parts)

        rows = ((self._free(coefficient), *factors) for factors, coefficient in sums)
        total = combined("+", (combined("*", (Affine(v, own, wraps) for v in r)) for r in rows))
        return total if own == kind else Fitting(total, kind)

    def _free(self, value: isl.PwAff) -> isl.PwAff:
        value = sets.coalesced(value.gist(self._site.where))
        if self._key in sets.names(value):
            raise Remains
        return value


def _are_same(first: delinearize.Factors, second: delinearize.Factors) -> bool:
    def count(factor: isl.PwAff, factors: delinearize.Factors) -> int:
        return sum(bool(factor.is_equal(other)) for other in factors)

    return all(count(f, first) == count(f, second) for f in (*first, *second))


def _sum(op: str, index: Expr, amount: Expr) -> Expr:
    if op == "+" and index == ZERO:
        return amount
    left, right = (converted(part, LONG, implicit=True) for part in (index, amount))
    return Binary(op, left, right, LONG)
