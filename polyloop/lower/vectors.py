"""Loops whose iterations are independent, as loops over vectors."""

from __future__ import annotations

from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.lower.vector_agreement import fork_of
from polyloop.lower.vector_body import VectorBody
from polyloop.lower.vector_turn import Unfit, promoted
from polyloop.nest.model import Counter
from polyloop.tree.errors import ERRNO, needs_order
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Cast,
    Const,
    Expr,
    Select,
    Symbol,
    Var,
    converted,
    is_load,
    substitute,
    symbols,
)
from polyloop.tree.lanes import widest_value
from polyloop.tree.stmt import Assign, Block, For, If, Let, Stmt, assigned, parts_in, statements
from polyloop.tree.types import INT, LONG, ULONG
from polyloop.tree.vectors import Lanes, Vector, vector_of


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


def _scalar(loop: For) -> For:
    """Without vectors, in the loop of its channels either."""
    body = tuple(_scalar(stmt) if isinstance(stmt, For) else stmt for stmt in loop.body)
    return replace(loop, body=body, vectors=0)


def _lanes(loop: For) -> Lanes:
    bound = (s for stmt in statements(loop.body) if isinstance(stmt, Let) for s in stmt.bindings)
    moving, data = {loop.counter, *loop.private, *assigned(loop.body)}, set(assigned(loop.body))
    for symbol, value in bound:
        moving |= {symbol} if value and not moving.isdisjoint(symbols(value)) else set()
        data |= {symbol} if value and is_load(value) else set()

    def is_data(expr: Expr) -> bool:
        return is_load(expr) or (isinstance(expr, Var) and expr.symbol in data)

    widest = widest_value(loop.body, lambda expr: not moving.isdisjoint(symbols(expr)), is_data)
    return Lanes(vector_of(widest, widest.bits))


def _in_vectors(loop: For) -> Stmt:
    """Loops over several vectors at once, over single ones, and over the iterations left."""
    kind = promoted(loop.counter.type)
    targets = [s.target for s in statements(loop.body) if isinstance(s, Assign)]
    inner = (stmt for stmt in statements(loop.body) if isinstance(stmt, For))
    if ERRNO in targets or needs_order(loop.body, repeated=tuple(inner)):
        raise Unfit("the order of its calls decides `errno`; -fno-math-errno would waive that")
    if not targets:
        raise Unfit("it stores nothing")
    match loop.test:
        case Binary("<" | "<=" as op, Var(loop.counter) | Cast(Var(loop.counter)), stop) if (
            loop.step == 1
        ):
            # The counter's type holds the value after the last.
            stop, lanes = converted(stop, kind), _lanes(loop)
            stop = Binary("+", stop, Const(1, kind), kind) if op == "<=" else stop
        case _:
            raise Unfit("it does not count up by one to a fixed end")
    start, end = (Symbol(f"{loop.counter.name}_{role}", kind) for role in ("from", "to"))
    first = converted(Var(start), loop.counter.type)
    fork, disagree = fork_of(loop), Var(Symbol("lanes_disagree", INT))
    loops: list[Stmt] = []
    for count in dict.fromkeys([loop.vectors, 1]):
        width = Binary("*", Const(count, INT), lanes, INT) if count > 1 else lanes
        step = Assign(Var(start), Binary("+", Var(start), converted(width, kind, True), kind))
        wide = ULONG if kind == ULONG else LONG
        left = Binary("-", converted(Var(end), wide), converted(Var(start), wide), wide)
        test = Binary(">=", left, converted(width, wide), INT)
        turn = Let(((loop.counter, first),), VectorBody(loop, count, lanes).body(fork, disagree))
        if fork:
            inside = Binary("<", converted(Var(loop.counter), kind), step.value, INT)
            alone = replace(_scalar(loop), start=first, test=inside, independent=False)
            turn = Let(((disagree.symbol, ZERO),), (turn, If(disagree, (alone,))))
        loops.append(For(start, Var(start), test, 0, (turn, step), origin=loop.origin))
    if not any(isinstance(part.type, Vector) for part in parts_in(loops)):
        raise Unfit("all of it would run lane by lane")
    loops.append(replace(_scalar(loop), start=first, independent=False))
    runs = substitute(loop.test, {loop.counter: first})
    last = Select(runs, stop, Var(start), kind)
    return Let(((start, converted(loop.start, kind)), (end, last)), tuple(loops))
