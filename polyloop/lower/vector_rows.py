"""Which cells of neighbouring iterations lie side by side in memory."""

from __future__ import annotations

from typing import TypeGuard

from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Bytes,
    Cast,
    Const,
    Expr,
    Fitting,
    Index,
    Symbol,
    Var,
    symbols,
)
from polyloop.tree.polynomial import Polynomial, atom
from polyloop.tree.types import ArrayOf, Int, Pointer, pointee

Amount = Polynomial[Expr]
NOTHING, SINGLE = Amount(), Amount((), 1)
_ADDRESS = 64


def _plain(expr: Expr) -> Expr:
    """Without the conversions that keep its value, or do so modulo the size of memory."""
    while isinstance(expr, Cast) and isinstance(old := expr.operand.type, Int):
        new = expr.type
        if not (
            isinstance(new, Int)
            and (new.bits == _ADDRESS or isinstance(expr, Fitting) or new.holds(old))
        ):
            break
        expr = expr.operand
    return expr


def _is_ring(expr: Expr) -> TypeGuard[Binary]:
    """Whether it is a sum or a product that wraps no sooner than addresses do."""
    if not (isinstance(expr, Binary) and isinstance(expr.type, Int)):
        return False
    return expr.op in ("+", "-", "*") and (not expr.wraps or expr.type.bits == _ADDRESS)


def amount(expr: Expr) -> Amount:
    """An integer as a polynomial in its other parts."""
    expr = _plain(expr)
    if isinstance(expr, Const) and not expr.name:
        return Amount((), int(expr.value))
    if not _is_ring(expr):
        return atom(expr)
    first, second = amount(expr.left), amount(expr.right)
    return (
        first + second if expr.op == "+" else first - second if expr.op == "-" else first * second
    )


def _slope(expr: Expr, counter: Symbol) -> Amount | None:
    """By how much its value grows with the counter. None if that varies, as it does for a load."""
    if counter not in symbols(expr := _plain(expr)):
        return NOTHING
    if not _is_ring(expr):
        return SINGLE if isinstance(expr, Var) else None
    first, second = _slope(expr.left, counter), _slope(expr.right, counter)
    if first is None or second is None:
        return None
    if expr.op != "*":
        return first + second if expr.op == "+" else first - second
    if counter not in symbols(expr.right):
        return first * amount(expr.right)
    return None if counter in symbols(expr.left) else second * amount(expr.left)


def stride(place: Expr, counter: Symbol) -> Amount | None:
    """By how many of its own kind a cell moves with the counter, if it always does so alike."""
    if not isinstance(place, Index) or isinstance(place, Bytes):
        return None
    own, first = _slope(place.index, counter), _start(place.base, counter)
    return None if own is None or first is None else own + first


def _start(row: Expr, counter: Symbol) -> Amount | None:
    """The same for the first cell of an array, or for the one that a pointer points to."""
    match row:
        case _ if counter not in symbols(row):
            return NOTHING
        case Index(type=ArrayOf(extent=Expr() as extent, stable=True)):
            rows = stride(row, counter)
            return rows and rows * amount(extent)
        case AddressOf(place, Pointer(kind)) if kind == place.type:
            return stride(place, counter)
        case Binary("+" | "-" as op, pointer, step, Pointer(kind)) if kind == pointee(pointer.type):
            first, own = _start(pointer, counter), _slope(step, counter)
            return first and own and (first + own if op == "+" else first - own)
    return None
