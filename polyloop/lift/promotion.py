"""Pointers in a struct or an array that a loop assigns to, as variables.

    swap(&s.now, &s.next); ... s.now[i]   ->   swap(&s_now, &s_next); ... s_now[i]

They can then take turns, as other pointers do. Each variable is `static`, since other pointers may
reach it, and new code has its `place` again.
"""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.lift.surroundings import Surroundings
from polyloop.tree.addresses import without_addresses
from polyloop.tree.editing import edited, in_extents, with_expressions
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Const,
    Expr,
    Index,
    Member,
    Select,
    Symbol,
    Var,
    is_load,
    operands,
    rewrite,
    root_name,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Loop,
    Opaque,
    Place,
    Stmt,
    all_expressions,
    expressions,
    impure_calls,
    mentioned,
    statements,
)
from polyloop.tree.types import ArrayOf, Pointer, Record, Type, pointee


def with_cells_promoted(code: Block, around: Surroundings) -> Block:
    """`code` is one region."""
    function, (region,) = around.function, code
    if not (isinstance(region, Loop) and _pointer_stores(code)):
        return code
    is_threaded = function.constructs and not function.is_serial(region.origin)
    is_closed = all(around.touches.get(call.name) == () for call in impure_calls(code))
    if is_threaded or function.per_thread or not is_closed:
        return code
    plain = without_addresses(code, around.is_steady)
    owners = {owner for place in _pointer_stores(plain) if (owner := _owner(place))}
    owners -= {s.symbol for s in statements(plain) if isinstance(s, Declare)} | in_extents(plain)
    owners -= {symbol for expr in all_expressions(plain) for symbol in _needed_whole(expr)}
    if not (owners := {s for s in owners if _is_alone(s, plain, around)}):
        return code
    variables: dict[object, Var] = {}

    def variable(place: Expr) -> Expr | None:
        if not (is_load(place) and _owner(place) in owners):
            return None
        shown = root_name(place)
        name = "_".join(shown.replace("->", ".").split("."))
        own = Symbol(name, place.type, "static", stands_for=shown, place=place)
        return variables.setdefault(_normal(place), Var(own))

    return edited(plain, lambda stmt: (with_expressions(stmt, lambda e: rewrite(e, variable)),))


def _pointer_stores(code: Block) -> list[Expr]:
    targets = (stmt.target for stmt in statements(code) if isinstance(stmt, Assign))
    return [place for place in targets if is_load(place) and isinstance(place.type, Pointer)]


def _owner(place: Expr) -> Symbol | None:
    """The variable of which it is a fixed part, or the pointer to the struct of which it is."""
    match place:
        case Member(Var(symbol)) | Member(Index(Var(symbol), Const(0, _, None))):
            return symbol
        case Index(Var(symbol) as base, Const(_, _, None)) if isinstance(base.type, ArrayOf):
            return symbol
        case Member(Member() as base):
            return _owner(base)
    return None


def _normal(place: Expr) -> object:
    """Equal for the spellings of one place."""
    match place:
        case Index(base, Const(at)):
            return _normal(base), at
        case Member(base, name):
            return _normal(base), name
    return place


def _needed_whole(expr: Expr) -> Iterator[Symbol]:
    """The variables in it, but for those of which it only loads or stores a fixed part."""
    if isinstance(expr, AddressOf):
        yield from filter(None, [_owner(expr.place)])
    if isinstance(expr, Var):
        yield expr.symbol
    elif not (is_load(expr) and _owner(expr)):
        yield from (symbol for part in operands(expr) for symbol in _needed_whole(part))


def _is_alone(owner: Symbol, code: Block, around: Surroundings) -> bool:
    """Whether its cells exist where the loop starts, and are those of no other variable."""
    if not isinstance(owner.type, Pointer):
        return True
    is_own = owner.storage == "parameter" or owner in around.function.fresh
    others = (symbol for symbol in mentioned(code) if symbol is not owner)
    kinds = (_innermost(s.type) for s in others if s.storage != "temporary")
    if not (is_own and around.is_steady(owner)):
        return False
    if any(isinstance(kind, Record) for kind in kinds):
        return False
    [loop] = code
    assert isinstance(loop, Loop)
    return any(_follows(stmt, owner) for stmt in _run_first(loop, around.function.body))


def _innermost(kind: Type) -> Type:
    return _innermost(pointee(kind)) if isinstance(kind, Pointer | ArrayOf) else kind


def _run_first(loop: Loop, body: Block) -> Iterator[Stmt]:
    """Statements that surely run about when the loop starts, with nothing freed since."""
    yield from (*loop.init, *loop.body[:1])
    places = [
        at for at, stmt in enumerate(body) if isinstance(stmt, Loop) and stmt.after is loop.after
    ]
    for stmt in reversed(body[: places[0]] if places else ()):
        if any(isinstance(s, Opaque | Place) for s in statements([stmt])) or impure_calls([stmt]):
            return
        yield stmt


def _follows(stmt: Stmt, pointer: Symbol) -> bool:
    """Whether it surely loads or stores through the pointer."""

    def follows(expr: Expr) -> bool:
        if isinstance(expr, AddressOf):
            return False
        is_lazy = isinstance(expr, Select) or (isinstance(expr, Binary) and expr.op in ("&&", "||"))
        parts = operands(expr)[:1] if is_lazy else operands(expr)
        return (is_load(expr) and _owner(expr) is pointer) or any(map(follows, parts))

    return isinstance(stmt, Assign | If) and any(map(follows, expressions(stmt)))
