"""Changes to the statements of a function as it was read. Each keeps its origin."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from polyloop.tree.expr import Expr, Symbol, symbols
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Loop,
    Return,
    Scop,
    Stmt,
    statements,
)
from polyloop.tree.types import arrays_in


def with_blocks(stmt: Stmt, change: Callable[[Block], Block]) -> Stmt:
    match stmt:
        case If(_, then, otherwise):
            return replace(stmt, then=change(then), otherwise=change(otherwise))
        case Loop(init, body):
            return replace(stmt, init=change(init), body=change(body))
        case Scop(body):
            return replace(stmt, body=change(body))
    return stmt


def with_expressions(stmt: Stmt, change: Callable[[Expr], Expr]) -> Stmt:
    """Only its own, and not those of the statements inside it."""
    match stmt:
        case Assign(target, value):
            return replace(stmt, target=change(target), value=change(value))
        case Evaluate(value) | Return(Expr() as value):
            return replace(stmt, value=change(value))
        case If(condition):
            return replace(stmt, condition=change(condition))
    return stmt


def edited(block: Block, edit: Callable[[Stmt], Block]) -> Block:
    """With what `edit` gives in the place of each statement, innermost first."""
    inner = (with_blocks(stmt, lambda own: edited(own, edit)) for stmt in block)
    return tuple(new for stmt in inner for new in edit(stmt))


def in_extents(block: Block) -> set[Symbol]:
    """The variables that give lengths to the arrays which it declares. No edit reaches those."""
    kinds = (stmt.symbol.type for stmt in statements(block) if isinstance(stmt, Declare))
    extents = (array.extent for kind in kinds for array in arrays_in(kind) if array.extent)
    return {symbol for extent in extents for symbol in symbols(extent)}
