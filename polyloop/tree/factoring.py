"""Taking what both arms of a choice have in common out of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from polyloop.tree.expr import Binary, Const, Expr, Select


def factored(expr: Expr, is_wanted: Callable[[Expr], bool]) -> Expr:
    """A choice between sums of integers as a sum, if they share a term that is wanted.

        y ? at - n : at   ->   at - (y ? n : 0)

    It computes only what the chosen arm does, and adds zeros, so nothing new can overflow.
    """
    if not isinstance(expr, Select):
        return expr
    first, second = (factored(arm, is_wanted) for arm in (expr.then, expr.otherwise))
    others = set(_spine(second))
    common = next((part for part in _spine(first) if part in others and is_wanted(part)), None)
    if common is None:
        return expr
    zero = Const(0, expr.type)
    inner = _around(first, common, common, lambda term: replace(expr, then=term, otherwise=zero))
    return _around(second, common, inner, lambda term: replace(expr, then=zero, otherwise=term))


def _spine(expr: Expr) -> Iterator[Expr]:
    """It, and the sums and terms that are added up in it, largest first."""
    yield expr
    if isinstance(expr, Binary) and expr.op in ("+", "-"):
        yield from _spine(expr.left)
        yield from _spine(expr.right) if expr.op == "+" else ()


def _around(total: Expr, old: Expr, new: Expr, other: Callable[[Expr], Expr]) -> Expr:
    """The sum with `new` in the place of `old`, and with `other` applied to the rest."""
    if total == old:
        return new
    assert isinstance(total, Binary)
    if old in _spine(total.left):
        return replace(total, left=_around(total.left, old, new, other), right=other(total.right))
    return replace(total, left=other(total.left), right=_around(total.right, old, new, other))
