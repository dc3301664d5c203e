"""Loops whose iterations are independent, in the vector types of gcc and clang."""

from __future__ import annotations

from dataclasses import replace

from polyloop.languages.c.emit.vector_body import Unfit, VectorBody, slope, type_word, vector_of
from polyloop.tree.errors import ERRNO
from polyloop.tree.expr import (
    Binary,
    Call,
    Const,
    Select,
    Symbol,
    Var,
    Verbatim,
    converted,
    substitute,
    symbols,
)
from polyloop.tree.lanes import (
    is_lane,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    For,
    If,
    Let,
    Origin,
    Stmt,
    statements,
)
from polyloop.tree.types import (
    INT,
    LONG,
    ULONG,
    Type,
)


def with_vectors(block: Block) -> Block:
    """With each loop that asks for vectors written in them, where it can be."""

    def changed(stmt: Stmt) -> Stmt:
        match stmt := _in_vectors(stmt) if isinstance(stmt, For) and stmt.vectors else stmt:
            case If(_, then, otherwise):
                return replace(stmt, then=with_vectors(then), otherwise=with_vectors(otherwise))
            case For(body=body) | Let(body=body):
                return replace(stmt, body=with_vectors(body))
        return stmt

    return tuple(changed(stmt) for stmt in block)


def _in_vectors(loop: For) -> Stmt:
    """Loops over several vectors at once, over single ones, and over the iterations left."""
    plain, kind = replace(loop, vectors=0), loop.counter.type
    targets = [s.target for s in statements(loop.body) if isinstance(s, Assign)]
    if ERRNO in targets:
        return plain  # Each iteration notes its own error.
    stored = [target.type for target in targets]
    match loop.test:
        case Binary("<", first, stop) if loop.step == 1 and stored and is_lane(stored[0]):
            if list(symbols(first)) != [loop.counter] or slope(first, loop.counter) != 1:
                return plain
        case _:
            return plain
    lanes = Call("POLYLOOP_LANES", (type_word(stored[0]),), INT)
    start, end = (Symbol(f"{loop.counter.name}_{role}", kind) for role in ("from", "to"))
    used: dict[Type, None] = {}
    loops: list[Stmt] = []
    for count in dict.fromkeys([loop.vectors, 1]):
        width = Binary("*", Const(count, INT), lanes, INT) if count > 1 else lanes
        try:
            body = VectorBody(loop, count, lanes, used).body()
        except Unfit:
            return plain
        step = Assign(Var(start), converted(Binary("+", Var(start), width, kind), kind))
        wide = ULONG if kind == ULONG else LONG
        left = Binary("-", converted(Var(end), wide), converted(Var(start), wide), wide)
        test = Binary(">=", left, converted(width, wide), INT)
        inner = Let(((loop.counter, Var(start)),), body)
        loops.append(For(start, Var(start), test, 0, (inner, step)))
    loops.append(replace(plain, start=Var(start), independent=False))
    runs = substitute(loop.test, {loop.counter: Var(start)})
    last = Select(runs, converted(stop, kind), Var(start), kind)
    pairs = ((type_word(kind).text, vector_of(kind).name) for kind in used)
    names = (f"typedef {lane} {vector} POLYLOOP_VECTOR({lane});" for lane, vector in pairs)
    types = (Evaluate(Verbatim(text), Origin(text=text)) for text in names)
    return Let((), (*types, Let(((start, loop.start), (end, last)), tuple(loops))))
