"""Lanes that compute an arm which their iteration does not take, and must raise no exception."""

from __future__ import annotations

import math
from dataclasses import dataclass

from polyloop.tree.expr import Binary, Cast, Const, Expr, Unary, is_load, operands
from polyloop.tree.lanes import always_computed
from polyloop.tree.types import Float, Int

_ORDERS = ("<", "<=", ">", ">=")
_DIGITS = {32: 24, 64: 53}


def _is_folded(expr: Expr) -> bool:
    """Whether compilers compute it themselves, as they do all constants but a division by zero."""
    match expr:
        case Binary("/", left, Const(divisor) | Cast(Const(divisor))):
            return divisor != 0 and _is_folded(left)
        case Binary("+" | "-" | "*") | Unary() | Cast() | Const():
            return all(map(_is_folded, operands(expr)))
    return False


def may_raise(expr: Expr) -> bool:
    """Whether the operation itself can raise a floating-point exception, if only `inexact`."""
    match expr:
        case _ if _is_folded(expr):
            return False
        case Binary(op, left):
            return isinstance(left.type, Float) and op in ("+", "-", "*", "/", *_ORDERS)
        case Cast(operand, Float(bits)) if isinstance(operand.type, Int):
            return operand.type.bits > _DIGITS.get(bits, 64)
        case Cast(operand, kind) if isinstance(operand.type, Float):
            return not (isinstance(kind, Float) and kind.bits > operand.type.bits)
    return False


@dataclass(frozen=True)
class Live:
    """The lanes of a `mask`. All those of `outer`, or all lanes, have computed what is `sure`."""

    mask: Expr
    sure: frozenset[Expr]
    outer: Live | None

    @staticmethod
    def within(outer: Live | None, test: Expr, mask: Expr, holds: bool) -> Live:
        """Those of the outer lanes in which the test, whose mask is given, holds or fails."""
        own = mask if holds else Unary("~", mask, mask.type)
        own = Binary("&", outer.mask, own, mask.type) if outer else own
        return Live(own, frozenset(always_computed(test)), outer)

    def could_raise(self, expr: Expr) -> bool:
        """Whether computing it in every lane could raise what the source does not."""
        if expr in self.sure:
            return bool(self.outer and self.outer.could_raise(expr))
        return not is_load(expr) and (may_raise(expr) or any(map(self.could_raise, operands(expr))))

    def is_ordered(self, expr: Expr) -> bool:
        """Whether comparing it raises nothing new: it is a number, or all lanes compared it."""
        inner = expr.operand if isinstance(expr, Cast) else expr
        if isinstance(inner, Const):
            return not math.isnan(inner.value)
        if self.outer:
            return self.outer.is_ordered(expr)
        tests = (test for test in self.sure if isinstance(test, Binary) and test.op in _ORDERS)
        return any(expr in operands(test) for test in tests)
