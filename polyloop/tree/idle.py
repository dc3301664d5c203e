"""Lanes that compute an arm which their iteration does not take, and must raise no exception."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from polyloop.tree.expr import Binary, Call, Cast, Const, Expr, Unary, converted, is_load, operands
from polyloop.tree.lanes import always_computed, comparisons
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


def may_fail(expr: Expr) -> bool:
    """Whether the operation itself can trap, overflow, set `errno` or raise an exception."""
    match expr:
        case Binary(
            "/" | "%", _, Const(divisor, name=None) | Cast(Const(divisor, name=None)), Int()
        ):
            return divisor <= 0
        case Binary(">>", _, Const(count, name=None) | Cast(Const(count, name=None)), Int(bits)):
            return not 0 <= count < bits
        case Binary("/" | "%" | "<<" | ">>", type=Int()) | Call():
            return True
        case Binary("+" | "-" | "*", type=Int(signed=True)) | Unary("-", type=Int(signed=True)):
            return not expr.wraps
    return may_raise(expr)


@dataclass(frozen=True)
class Live:
    """The lanes of a `mask`. All those of `outer`, or all lanes, have computed what is `sure`."""

    mask: Expr
    sure: frozenset[Expr]
    outer: Live | None

    @staticmethod
    def within(outer: Live | None, test: Expr | None, mask: Expr, holds: bool) -> Live:
        """Those of the outer lanes in which the test, whose mask is given, holds or fails.

        Without the test, nothing is sure: statements under it may change what it has computed.
        """
        own = mask if holds else Unary("~", mask, mask.type)
        if outer:
            own = Binary("&", outer.mask, converted(own, outer.mask.type), outer.mask.type)
        return Live(own, frozenset(always_computed(next(comparisons(test))) if test else ()), outer)

    def could_fail(self, expr: Expr, is_there: Callable[[Expr], bool]) -> bool:
        """Whether computing it in every lane could do harm that the source does not."""
        if expr in self.sure:
            return bool(self.outer and self.outer.could_fail(expr, is_there))
        if is_load(expr):
            return not is_there(expr) and (not self.outer or self.outer.could_fail(expr, is_there))
        return may_fail(expr) or any(self.could_fail(part, is_there) for part in operands(expr))

    def is_ordered(self, expr: Expr) -> bool:
        """Whether comparing it raises nothing new: it is a number, or all lanes compared it."""
        inner = expr.operand if isinstance(expr, Cast) else expr
        if isinstance(inner, Const):
            return not math.isnan(inner.value)
        if self.outer:
            return self.outer.is_ordered(expr)
        tests = (test for test in self.sure if isinstance(test, Binary) and test.op in _ORDERS)
        return any(expr in operands(test) for test in tests)
