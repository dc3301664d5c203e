"""Reading the steps and the tests of loops, and the products in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from polyloop.lift.induction import Increment
from polyloop.tree.expr import (
    Binary,
    Cast,
    Const,
    Expr,
    Symbol,
    Unary,
    Var,
    converted,
    is_load,
    operands,
    symbols,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    If,
    statements,
)
from polyloop.tree.types import LONG, Int

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def bare(expr: Expr) -> Expr:
    """Without the conversions that keep every value."""
    while (
        isinstance(expr, Cast)
        and isinstance(expr.type, Int)
        and isinstance(expr.operand.type, Int)
        and expr.type.holds(expr.operand.type)
    ):
        expr = expr.operand
    return expr


def plain_size(size: Expr) -> Expr:
    """One spelling for all conversions of a size. The guard finds it small and positive."""
    while isinstance(size, Cast) and isinstance(size.operand.type, Int):
        if not isinstance(size.type, Int) or size.type.bits < 32:
            break
        size = size.operand
    return replace(size, type=LONG) if isinstance(size, Const) and not size.name else size


def signed(step: Increment) -> tuple[int, Expr, bool]:
    """The direction, the size and whether it wraps."""
    (sign, size), *others = step.terms
    for other, term in others:
        left, right = (converted(side, LONG) for side in (size, term))
        size = Binary("+" if other == sign else "-", left, right, LONG, wraps=True)
    size = plain_size(size)
    if isinstance(size, Const) and not size.name and size.value < 0:
        sign, size = -sign, replace(size, value=-size.value)
    return sign, size, step.wraps


def conjuncts(condition: Expr, holds: bool) -> Iterator[Binary | None]:
    """Comparisons that all hold just if the condition has that value. None if it is no such."""
    match bare(condition):
        case Unary("!", operand):
            yield from conjuncts(operand, not holds)
        case Binary("&&" | "||" as op, left, right) if holds == (op == "&&"):
            yield from (*conjuncts(left, holds), *conjuncts(right, holds))
        case Binary(op, left) as test if op in MIRRORED and isinstance(left.type, Int):
            yield test if holds else replace(test, op=_OPPOSITE[op])
        case _:
            yield None


def steering_in(block: Block) -> list[Expr]:
    """The parts of the tests in it, and of the values that flow into them, but not of addresses."""
    code = list(statements(block))
    pending = [stmt.condition for stmt in code if isinstance(stmt, If)]
    values = defaultdict[Expr, list[Expr]](list)
    for stmt in (stmt for stmt in code if isinstance(stmt, Assign)):
        values[stmt.target].append(stmt.value)
    found = []
    while pending:
        if isinstance((part := pending.pop()).type, Int) and not is_load(part):
            found.append(part)
            pending += [*operands(part), *values.pop(part, ())]
    return found


def factors(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The ways to read it as a number times a size."""
    match expr:
        case Binary("*", left, right, Int()):
            yield from ((left, plain_size(right)), (right, plain_size(left)))
        case Binary("<<", left, right) if isinstance(bits := plain_size(right), Const):
            is_literal = not bits.name and 0 < bits.value < 31
            yield from [(left, Const(1 << int(bits.value), LONG))] if is_literal else []


def direction(
    expr: Expr, moving: Mapping[Symbol, int], changed: Collection[Symbol], exact: bool = False
) -> int:
    """1 or -1 if it moves by that with each iteration, modulo its width unless `exact`."""
    match expr:
        case Var(symbol):
            return moving.get(symbol, 0)
        case Cast(operand, Int() as to) if isinstance(operand.type, Int):
            if to.holds(operand.type) or not exact:
                return direction(operand, moving, changed, exact or to.bits > operand.type.bits)
        case Binary("+" | "-" as op, left, right, _, wraps) if not (wraps and exact):
            if not any(symbol in changed for symbol in symbols(right)):
                return direction(left, moving, changed, exact)
            if not any(symbol in changed for symbol in symbols(left)):
                return direction(right, moving, changed, exact) * (1 if op == "+" else -1)
    return 0


def is_linear(expr: Expr, moving: Collection[Symbol], changed: Collection[Symbol]) -> bool:
    """A test of such values that holds at two offsets holds between them, unless one wraps."""
    match expr:
        case Var(symbol) if symbol in moving:
            return True
        case Cast(operand, Int(bits)) if bits > 1 and isinstance(operand.type, Int):
            return is_linear(operand, moving, changed)
        case Binary("+" | "-", left, right):
            return is_linear(left, moving, changed) and is_linear(right, moving, changed)
    return not any(symbol in changed for symbol in symbols(expr))
