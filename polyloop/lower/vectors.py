"""Loops whose iterations are independent, as loops over vectors."""

from __future__ import annotations

from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.lower.vector_body import Unfit, VectorBody, promoted
from polyloop.nest.model import Counter
from polyloop.tree.errors import ERRNO
from polyloop.tree.expr import (
    Binary,
    Cast,
    Const,
    Select,
    Symbol,
    Var,
    converted,
    substitute,
)
from polyloop.tree.lanes import is_lane
from polyloop.tree.stmt import Assign, Block, For, If, Let, Stmt, statements
from polyloop.tree.types import INT, LONG, ULONG
from polyloop.tree.vectors import Lanes, vector_of


class NoVectors(Unknown):
    """No loop over this `counter` can have the vectors that it asked for."""

    def __init__(self, counter: Counter, reason: str) -> None:
        super().__init__(f"{counter.name} cannot run in vectors: {reason}")
        self.counter = counter


def with_vectors(block: Block, outcomes: dict[Symbol, str | None]) -> Block:
    """With each loop that asks for vectors written in them, where it can be.

    `outcomes` gets, for the counter of each, what stood in the way.
    """

    def changed(stmt: Stmt) -> Stmt:
        if isinstance(stmt, For) and stmt.vectors:
            asked = stmt
            try:
                stmt, outcomes[asked.counter] = _in_vectors(asked), None
            except Unfit as unfit:
                stmt, outcomes[asked.counter] = replace(asked, vectors=0), str(unfit)
        match stmt:
            case If(_, then, otherwise):
                then, otherwise = (tuple(map(changed, arm)) for arm in (then, otherwise))
                return replace(stmt, then=then, otherwise=otherwise)
            case For(body=body) | Let(body=body):
                return replace(stmt, body=tuple(map(changed, body)))
        return stmt

    return tuple(map(changed, block))


def _in_vectors(loop: For) -> Stmt:
    """Loops over several vectors at once, over single ones, and over the iterations left."""
    kind = promoted(loop.counter.type)
    targets = [s.target for s in statements(loop.body) if isinstance(s, Assign)]
    if ERRNO in targets:
        raise Unfit("each iteration must note its own `errno`; -fno-math-errno would waive that")
    if not (targets and is_lane(targets[0].type)):
        raise Unfit("it stores no numbers of 32 or 64 bits")
    match loop.test:
        case Binary("<" | "<=" as op, Var(loop.counter) | Cast(Var(loop.counter)), stop) if (
            loop.step == 1
        ):
            # The counter's type holds the value after the last.
            stop, lanes = converted(stop, kind), Lanes(vector_of(targets[0].type))
            stop = Binary("+", stop, Const(1, kind), kind) if op == "<=" else stop
        case _:
            raise Unfit("it does not count up by one to a fixed end")
    start, end = (Symbol(f"{loop.counter.name}_{role}", kind) for role in ("from", "to"))
    first = converted(Var(start), loop.counter.type)
    loops: list[Stmt] = []
    for count in dict.fromkeys([loop.vectors, 1]):
        width = Binary("*", Const(count, INT), lanes, INT) if count > 1 else lanes
        step = Assign(Var(start), Binary("+", Var(start), converted(width, kind, True), kind))
        wide = ULONG if kind == ULONG else LONG
        left = Binary("-", converted(Var(end), wide), converted(Var(start), wide), wide)
        test = Binary(">=", left, converted(width, wide), INT)
        inner = Let(((loop.counter, first),), VectorBody(loop, count, lanes).body())
        loops.append(For(start, Var(start), test, 0, (inner, step), origin=loop.origin))
    loops.append(replace(loop, start=first, independent=False, vectors=0))
    runs = substitute(loop.test, {loop.counter: first})
    last = Select(runs, stop, Var(start), kind)
    return Let(((start, converted(loop.start, kind)), (end, last)), tuple(loops))
