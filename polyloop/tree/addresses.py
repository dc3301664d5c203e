"""Pointers that stand for one variable, as the parameters of `swap(&a, &b)` do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from polyloop.tree.editing import edited, in_extents, with_expressions
from polyloop.tree.expr import AddressOf, Const, Expr, Index, Member, Symbol, Var, rewrite
from polyloop.tree.stmt import Assign, Block, Declare, Opaque, Stmt, parts_in, statements
from polyloop.tree.types import ArrayOf

Steady = Callable[[Symbol], bool]
"""Whether a pointer keeps its value, so that a field of its struct is a fixed place too."""


def without_addresses(block: Block, is_steady: Steady = lambda _: False) -> Block:
    """With the variable in the place of each temporary that only ever points to it.

    p = &a; p[0] = p[0] + 1   ->   a = a + 1
    """
    while pointers := _fixed_pointers(block, is_steady):
        block = _without(block, pointers)
    return block


def followed(expr: Expr, pointers: dict[Symbol, Expr] | None = None) -> Expr:
    """With `x` for `(&x)[0]`, once the `pointers` have been given their values."""

    def rule(part: Expr) -> Expr | None:
        match part:
            case Var(symbol) if pointers:
                return pointers.get(symbol)
            case Index(base, Const(0, _, None)) if type(part) is Index:
                base = rewrite(base, rule)
                if isinstance(base, AddressOf):
                    return base.place
                return Index(base, part.index, part.type)
        return None

    return rewrite(expr, rule)


def _is_fixed(place: Expr, is_steady: Steady) -> bool:
    match place:
        case Member(Index(Var(symbol), Const(0))) if is_steady(symbol):
            return True
        case Member(base) | Index(Expr(type=ArrayOf()) as base, Const()):
            return _is_fixed(base, is_steady)
    return isinstance(place, Var)


def _fixed_pointers(block: Block, is_steady: Steady) -> dict[Symbol, Expr]:
    code = list(statements(block))
    stores = [stmt for stmt in code if isinstance(stmt, Assign)]
    found = {
        stmt.target.symbol: stmt.value
        for stmt in stores
        if isinstance(stmt.target, Var) and stmt.target.symbol.storage == "temporary"
        if isinstance(stmt.value, AddressOf) and _is_fixed(stmt.value.place, is_steady)
        if stmt.value.type == stmt.target.type
    }
    if not found:
        return {}
    own = {stmt.symbol for stmt in code if isinstance(stmt, Declare)} - in_extents(block)
    own = own.difference(*(stmt.mentions for stmt in code if isinstance(stmt, Opaque)))
    counts = Counter(stmt.target for stmt in stores)
    counts.update(part.place for part in parts_in(block) if isinstance(part, AddressOf))
    return {s: value for s, value in found.items() if s in own and counts[Var(s)] == 1}


def _without(block: Block, pointers: dict[Symbol, Expr]) -> Block:
    def edit(stmt: Stmt) -> Block:
        match stmt:
            case Declare(symbol) | Assign(Var(symbol)) if symbol in pointers:
                return ()
        return (with_expressions(stmt, lambda expr: followed(expr, pointers)),)

    return edited(block, edit)
