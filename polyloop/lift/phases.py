"""The code that a team runs between two barriers, which nothing outside it can race with."""

from __future__ import annotations

from dataclasses import replace

from polyloop.lift.constructs import changed_in, leaves
from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function
from polyloop.tree.stmt import (
    Block,
    Declare,
    Evaluate,
    If,
    Jump,
    Label,
    Loop,
    Opaque,
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    blocks,
    statements,
)
from polyloop.tree.threads import Copy, Governed, Pragma
from polyloop.tree.types import ArrayOf, Record


def as_region(function: Function, body: Block) -> Governed:
    """The body of a function that each thread of a team calls."""
    end = Label("return")

    def to_end(block: Block) -> Block:
        return tuple(new for stmt in block for new in converted(stmt))

    def converted(stmt: Stmt) -> Block:
        match stmt:
            case Return(value, origin):
                return *([Evaluate(value, origin)] if value else []), Jump(end, origin)
            case If(_, then, otherwise):
                return (replace(stmt, then=to_end(then), otherwise=to_end(otherwise)),)
            case Loop(body=inner) | Scop(body=inner) | Opaque(body=inner):
                return (replace(stmt, body=to_end(inner)),)
        return (stmt,)

    copies = tuple(Copy(parameter, "firstprivate") for parameter in function.parameters)
    pragma = Pragma(("parallel",), function.origin, copies=copies)
    return Governed((*to_end(body), Place(end)), function.origin, pragma=pragma)


def around(code: Block, nest: Origin, escaping: frozenset[Symbol]) -> Governed | None:
    """The parallel region with only the nest's phase in it, if that leaves anything out.

    The values that each thread's own variables get elsewhere are unknown in it.
    """
    match code:
        case (Governed(pragma=Pragma(("parallel",)) as pragma) as region,):
            phase = _fenced(region.body, nest, is_outermost=True)
        case _:
            return None
    if not phase or phase == region.body or leaves(phase):
        return None
    inside = {id(stmt) for stmt in statements(phase)}
    rest = [stmt for stmt in statements(region.body) if id(stmt) not in inside]
    labels = {stmt.label for stmt in statements(phase) if isinstance(stmt, Place)}
    if any(isinstance(stmt, Jump) and stmt.target in labels for stmt in rest):
        return None
    changed = set(changed_in(region.body))
    changed.update(s for stmt in rest if isinstance(stmt, Opaque) for s in stmt.mentions)
    changed |= escaping
    copies = [
        replace(copy, clause="private") if _may_differ(copy, changed) else copy
        for copy in pragma.copies
    ]
    declared = (stmt for stmt in rest if isinstance(stmt, Declare))
    return replace(region, body=(*declared, *phase), pragma=replace(pragma, copies=tuple(copies)))


def _may_differ(copy: Copy, changed: set[Symbol]) -> bool:
    is_whole = isinstance(copy.symbol.type, ArrayOf | Record)
    return copy.clause != "reduction" and (is_whole or copy.symbol in changed)


def _fenced(block: Block, nest: Origin, is_outermost: bool) -> Block:
    """The shortest run of statements that holds the nest, and has a barrier at either end."""

    def holds(stmt: Stmt) -> bool:
        return any(nest.start <= inner.origin.start < nest.end for inner in statements([stmt]))

    found = [at for at, stmt in enumerate(block) if holds(stmt)]
    if len(found) == 1 and not isinstance(block[found[0]], Governed):
        parts = [inner for inner in blocks(block[found[0]]) if any(map(holds, inner))]
        if block[found[0]].origin.start < nest.start and (run := _fenced(parts[0], nest, False)):
            return run
    waits = [
        at + 1 for at, s in enumerate(block) if isinstance(s, Governed) and s.pragma.ends_in_barrier
    ]
    waits += [0, len(block)] if is_outermost else []
    start = max((at for at in waits if found and at <= found[0]), default=None)
    end = min((at for at in waits if found and at > found[-1]), default=None)
    return () if start is None or end is None else block[start:end]
