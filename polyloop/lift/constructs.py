"""Questions about the form of the statements that OpenMP's pragmas govern."""

from __future__ import annotations

from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.lift.control import labels_in, targets
from polyloop.tree.expr import Cast, Const, Expr, Symbol, Var
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Jump,
    Loop,
    Return,
    Scop,
    Stmt,
    assigned,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.threads import Governed, Iteration, Pragma
from polyloop.tree.types import ArrayOf, Int, Pointer, Record, Type

COPIED_OUT = ("lastprivate", "linear", "reduction")
_IN_LANES = ("simd", "ordered", "atomic")


def check_nesting(stmt: Governed, around: tuple[Pragma, ...]) -> None:
    """Raises `Unknown` unless the construct is modelled in this place."""
    pragma = stmt.pragma
    if pragma.obstacle:
        raise Unknown(pragma.obstacle)
    for outer in around:
        is_in_lanes = "simd" in outer.words
        if (
            "parallel" in pragma.words
            or (pragma.needs_team and outer.words != ("parallel",))
            or (is_in_lanes and pragma.words[0] not in _IN_LANES)
            or (is_in_lanes and pragma.words == ("ordered",) and "simd" not in pragma.flags)
        ):
            raise Unknown(f"{pragma} inside {outer} is not modelled")
    if pragma.words == ("section",):
        raise Unknown(f"{pragma} stands outside the construct that it belongs to")
    if leaves(stmt.body):
        raise Unknown(f"control jumps into or out of {pragma}")


def leaves(block: Block) -> bool:
    """Whether a jump may cross the block's border."""
    returns = any(isinstance(stmt, Return) for stmt in statements(block))
    return returns or not labels_in(block).issuperset(targets(block))


def governed_loops(stmt: Governed) -> list[Loop]:
    found: list[Loop] = []
    for _ in range(stmt.pragma.depth):
        block = found[-1].body if found else stmt.body
        if not (inner := [s for s in block if isinstance(s, Loop) and not s.is_inlined]):
            raise Unknown(f"{stmt.pragma} governs no plain loop")
        found.append(inner[0])
    return found


def flattened(block: Block) -> Block:
    """As it reads without its pragmas."""
    found: list[Stmt] = []
    for stmt in block:
        if isinstance(stmt, If):
            stmt = replace(stmt, then=flattened(stmt.then), otherwise=flattened(stmt.otherwise))
        found += flattened(stmt.body) if isinstance(stmt, Scop) else [stmt]
    return tuple(found)


def in_heads(loops: list[Loop]) -> list[Symbol]:
    parts = (s for loop in loops for s in (*loop.init, *loop.body))
    return mentioned(s for s in parts if not isinstance(s, Iteration | Loop))


def counter_of(loop: Loop, pragma: Pragma) -> Symbol:
    """Raises `Unknown` unless only the loop's head assigns it, and only its test ends the loop."""
    match [symbol for symbol in assigned(loop.init) if symbol.storage != "temporary"]:
        case [counter]:
            body = next((s.body for s in statements(loop.body) if isinstance(s, Iteration)), None)
            exits = (s for s in statements(body or ()) if s == Jump(loop.after))
            if body is not None and counter not in assigned(body) and not any(exits):
                return counter
    raise Unknown(f"the loop under {pragma} does not have the form that OpenMP asks for")


def atomic_place(body: Block, pragma: Pragma) -> Expr:
    stores = [s for s in statements(body) if isinstance(s, Assign)]
    stores = [s for s in stores if not _is_temporary(s.target)]
    if "read" in pragma.flags:
        found = [plain_term(store.value, 1)[1] for store in stores]
    elif "write" in pragma.flags:
        found = [store.target for store in stores]
    else:
        parts = list(parts_in(body))
        targets = [store.target for store in stores]
        found = [place for place in targets if parts.count(place) > targets.count(place)]
    if len(set(found)) != 1 or not isinstance(found[0], Expr):
        raise Unknown(f"it is not clear which place {pragma} guards")
    return found[0]


def plain_term(term: Expr, sign: int) -> tuple[int, Expr | None]:
    """A signed term without its conversions. A literal is all in the number."""
    while isinstance(term, Cast):
        term = term.operand
    return (sign * int(term.value), None) if isinstance(term, Const) else (sign, term)


def _is_temporary(place: Expr) -> bool:
    return isinstance(place, Var) and place.symbol.storage == "temporary"


def is_tracked(symbol: Symbol) -> bool:
    return isinstance(symbol.type, Int | Pointer)


def declared_in(block: Block) -> set[Symbol]:
    return {stmt.symbol for stmt in statements(block) if isinstance(stmt, Declare)}


def assigned_from_outside(block: Block) -> list[Symbol]:
    declared = declared_in(block)
    return [s for s in assigned(block) if s not in declared and s.storage != "temporary"]


def changed_in(block: Block) -> list[Symbol]:
    """The variables that it assigns, by name or by the clauses in it."""
    listed = (
        copy.symbol
        for stmt in statements(block)
        if isinstance(stmt, Governed)
        for copy in stmt.pragma.copies
        if copy.clause in COPIED_OUT
    )
    return [s for s in dict.fromkeys((*assigned(block), *listed)) if s.storage != "temporary"]


def has_pointers(kind: Type) -> bool:
    if isinstance(kind, Record):
        return any(has_pointers(own.type) for own in kind.fields)
    return has_pointers(kind.element) if isinstance(kind, ArrayOf) else isinstance(kind, Pointer)
