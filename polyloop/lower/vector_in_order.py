"""Statements of a loop in vectors that run for one lane after another."""

from __future__ import annotations

from dataclasses import replace

from polyloop.lower.vector_turn import Unfit, lane_holds
from polyloop.lower.vector_values import VectorValues, is_product_in
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Bytes,
    Cast,
    Expr,
    Index,
    OnLanes,
    Select,
    Symbol,
    Unary,
    Var,
    converted,
    operands,
    walk,
    with_operands,
)
from polyloop.tree.idle import Live
from polyloop.tree.lanes import (
    is_comparison,
    is_logical,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    For,
    If,
    Stmt,
    map_expressions,
    statements,
)
from polyloop.tree.types import INT, Float, Int

LANE = Var(Symbol("lane", INT))


def targets_in(block: Block) -> list[Expr]:
    return [stmt.target for stmt in statements(block) if isinstance(stmt, Assign)]


def each_lane(values: VectorValues, stmt: Stmt, live: Live | None) -> Stmt:
    stmt = If(lane_holds(values.flags(live.mask), LANE), (stmt,)) if live else stmt
    loop = For(LANE.symbol, ZERO, Binary("<", LANE, values.lanes, INT), 1, (stmt,))
    return If(values.any(live.mask), (loop,)) if live else loop


def _is_float_row(values: VectorValues, expr: Expr) -> bool:
    is_cell = isinstance(expr, Index) and isinstance(expr.type, Float) and values.fits(expr.type)
    return is_cell and values.is_row(expr)


def in_order(
    values: VectorValues, stmt: Stmt, shared: set[Expr], group: int, live: Live | None
) -> Stmt:
    """For each lane in turn. What does not read the `shared` places comes from vectors."""
    if any(isinstance(target, Bytes) for target in targets_in((stmt,))):
        raise Unfit("it copies bytes")

    def is_free(expr: Expr) -> bool:
        return shared.isdisjoint(walk(expr))

    def one(expr: Expr, whole: Expr | None = None) -> Expr:
        is_strict = isinstance(expr, Binary | Unary | Cast) and not is_logical(expr)
        if is_free(expr) and not live and _is_float_row(values, expr):
            # Loading each lane again, beside a store of the whole vector, can take twice as long.
            return OnLanes("lane", (values.hold(values.row(expr, group)), LANE), expr.type)
        if is_free(expr) and not (whole and is_product_in(whole, expr)):
            return values.in_lane(expr, group, LANE, live)
        if is_strict:
            return with_operands(expr, [one(part, expr) for part in operands(expr)])
        return values.at(expr, group, LANE)

    match stmt:
        case Assign(target, Select(test, value, kept)) if kept == target:
            stmt = If(test, (Assign(target, value),))
        case Assign(target, Select(test, kept, value)) if kept == target:
            stmt = If(test, (), (Assign(target, value),))
    match stmt:
        case Assign(target, value):
            return each_lane(values, Assign(values.at(target, group, LANE), one(value)), live)
        case If(
            test, (Assign(Var() as count, Binary("+" | "-", left, step, Int()) as more),), ()
        ) if left == count and is_free(test) and is_free(step):
            more = replace(more, right=Select(test, step, converted(ZERO, step.type), step.type))
            return each_lane(values, Assign(count, one(more)), live)
    [alone] = map_expressions((stmt,), lambda expr: values.at(expr, group, LANE))
    loop = each_lane(values, alone, live)
    if not isinstance(stmt, If) or (stmt.then and stmt.otherwise):
        return loop
    # If no lane passes the test as things stand, then none changes anything.
    sides = operands(stmt.condition) if is_comparison(stmt.condition) else (stmt.condition,)
    if not all(is_free(e) or (e in shared and all(map(is_free, operands(e)))) for e in sides):
        return loop
    mask = values.mask(stmt.condition, group, live)
    return If(values.any(Live.within(live, None, mask, bool(stmt.then)).mask), (loop,))
