"""Whether new code can give other storage to the variables that a nest declares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from polyloop.nest.model import Final, Statement
from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Call,
    Expr,
    Symbol,
    Var,
    relocate,
    substitute,
    symbols,
    walk,
    written_subscripts,
)
from polyloop.tree.stmt import all_expressions
from polyloop.tree.types import ArrayOf, Record, Type, arrays_in


def obstacle_to_moving(
    statements: Sequence[Statement], finals: Sequence[Final], declared: set[Symbol]
) -> str | None:
    """As `Site.fixed`. Their cells move one by one, so nothing may keep an address of theirs."""
    code = [final.value for final in finals]
    for statement in statements if declared else ():
        own = [a for a in statement.accesses if a.array.private is not None and a.place]
        for access in own:
            array, place = access.array, access.place or ZERO
            is_direct = written_subscripts(place)[0] == array.root
            is_lost = not (all(access.subscripts) or (is_direct and all(array.extents)))
            is_shared = any(a.place == place and a.array is not array for a in statement.accesses)
            if is_lost or is_shared or isinstance(place, Call) or _has_run_time_rows(array.element):
                return f"declares `{array.shown}`, whose cells new code could not find"
        moved = {access.place or ZERO: ZERO for access in own}
        rest = (relocate(expr, moved) for expr in all_expressions(statement.body))
        code += (substitute(expr, statement.bindings) for expr in rest)
    for symbol in (symbol for expr in code for symbol in _addressed(expr) if symbol in declared):
        return f"declares `{symbol.name}`, and keeps or passes on its address"
    return None


def _addressed(expr: Expr) -> Iterator[Symbol]:
    yield from (symbol for symbol in symbols(expr) if isinstance(symbol.type, ArrayOf | Record))
    places = (part.place for part in walk(expr) if isinstance(part, AddressOf))
    yield from (place.symbol for place in places if isinstance(place, Var))


def _has_run_time_rows(kind: Type) -> bool:
    """Its declaration would then name variables that may be out of scope."""
    return any(not row.extent or any(symbols(row.extent)) for row in arrays_in(kind))
