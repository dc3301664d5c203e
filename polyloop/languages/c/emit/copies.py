"""Loops of plain copies, which gcc may turn into calls of `memcpy` in the wrong order."""

from __future__ import annotations

from polyloop.tree.expr import Cast, Const, Expr, Index, Member, Var
from polyloop.tree.stmt import Assign, Block, For, Let, statements

_FEWEST = 3


def has_chained_copies(code: Block) -> bool:
    """Whether an innermost loop has several copies or fills, and copies from an array of those."""
    for loop in (stmt for stmt in statements(code) if isinstance(stmt, For)):
        inside = list(statements(loop.body))
        copies = [s for s in inside if isinstance(s, Assign) and _is_plain(s.value)]
        filled = [_array(s.target) for s in copies if not isinstance(s.target, Var)]
        loads = [value for s in inside if isinstance(s, Let) for _, value in s.bindings if value]
        read = set(map(_array, [*loads, *(stmt.value for stmt in copies)]))
        is_innermost = not any(isinstance(stmt, For) for stmt in inside)
        if is_innermost and len(filled) >= _FEWEST and not read.isdisjoint(filled):
            return True
    return False


def _is_plain(value: Expr) -> bool:
    while isinstance(value, Cast):
        value = value.operand
    return isinstance(value, Index | Member | Var | Const)


def _array(place: Expr) -> Expr:
    while isinstance(place, Index | Member | Cast):
        place = place.operand if isinstance(place, Cast) else place.base
    return place
