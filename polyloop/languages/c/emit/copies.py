"""Loops of plain copies, which gcc may turn into calls of `memcpy` in the wrong order."""

from __future__ import annotations

from polyloop.tree.expr import Cast, Const, Expr, Index, Member, Var
from polyloop.tree.stmt import Assign, Block, For, Let, statements

_FEWEST = 3


def has_chained_copies(code: Block) -> bool:
    """Whether an innermost loop has several copies or fills, and copies from an array of those."""
    loops = (stmt for stmt in statements(code) if isinstance(stmt, For))
    return any(_is_chained(loop.body) for loop in loops)


def _is_chained(body: Block) -> bool:
    held: dict[Expr, Expr] = {}
    filled, read = list[Expr](), set[Expr]()
    for stmt in statements(body):
        match stmt:
            case For():
                return False
            case Let(bindings):
                held |= {Var(own): held.get(value, value) for own, value in bindings if value}
            case Assign(Var() as target, value):
                held[target] = held.get(value, value)
            case Assign(target, value) if _is_plain(value := held.get(value, value)):
                filled.append(_array(target))
                read.add(_array(value))
    return len(filled) >= _FEWEST and not read.isdisjoint(filled)


def _is_plain(value: Expr) -> bool:
    while isinstance(value, Cast):
        value = value.operand
    return isinstance(value, Index | Member | Var | Const)


def _array(place: Expr) -> Expr:
    while isinstance(place, Index | Member | Cast):
        place = place.operand if isinstance(place, Cast) else place.base
    return place
