"""The body of a loop, for several iterations at once.

Each lane computes what its iteration did, in the same order. The loops inside stay loops, so sums
run side by side in registers. Both arms of a branch run, each for its own lanes. A statement that
updates a cell which other lanes may share runs for one lane after another.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from polyloop.lower.vector_agreement import Fork
from polyloop.lower.vector_in_order import LANE, each_lane, in_order, targets_in
from polyloop.lower.vector_turn import Channels, Unfit
from polyloop.lower.vector_values import VectorValues
from polyloop.tree.expr import (
    ONE,
    ZERO,
    Binary,
    Bytes,
    Call,
    Cast,
    Const,
    Expr,
    Fence,
    OnLanes,
    Select,
    Symbol,
    Unary,
    Var,
    converted,
    is_load,
    operands,
    rewrite,
    substitute,
    symbols,
)
from polyloop.tree.idle import Live
from polyloop.tree.lanes import (
    as_assignment,
    is_record,
    surely_stored,
    values_in,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    For,
    If,
    Let,
    Stmt,
    assigned,
    map_expressions,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.types import INT, LONG, ArrayOf, Float, Int, Type, scalar_bytes
from polyloop.tree.vectors import Lanes, Vector

# An arm with more operations than this is skipped if no lane takes it.
_SHORT_ARM = 12

Lives = Sequence[Live | None]
"""For each vector of a turn, the lanes that run the code; with None, all."""


def _zero(kind: Type) -> Expr:
    if isinstance(kind, Vector):
        return OnLanes("splat", (converted(ZERO, kind.lane),), kind)
    return ZERO


class VectorBody:
    """The body for `count` vectors of so many `lanes`."""

    def __init__(self, loop: For, count: int, lanes: Lanes) -> None:
        self._loop, self._groups = loop, range(count)
        self._values = VectorValues(loop.counter, lanes)
        self._known: dict[Symbol, Expr] = {}
        self._stored: set[Expr] = set()

    def body(self, fork: Fork | None, disagree: Var) -> Block:
        """If the lanes part at the `fork`, it only sets `disagree`."""
        roots = {next(symbols(target), None) for target in targets_in(self._loop.body)}
        own = [copy for s in self._loop.private if s in roots for copy in self._declared(s)]
        zeros = tuple((s, _zero(s.type)) for s in own)
        values, everyone = self._values, [None for _ in self._groups]
        code = self._block(fork.head if fork else self._loop.body, everyone)
        if fork:
            masks = [values.mask(fork.flag, group) for group in self._groups]
            some = values.any(reduce(lambda a, b: Binary("|", a, b, a.type), masks))
            every = reduce(lambda a, b: Binary("&", a, b, a.type), masks)
            not_all = values.any(Unary("~", every, every.type))
            arms = []
            for holds in (True, False):
                with self._skippable():
                    arms.append(self._block(tuple(fork.given(holds)), everyone))
            code += (If(not_all, (If(some, (Assign(disagree, ONE),), arms[1]),), arms[0]),)
        return (Let(zeros, code),)

    def _declared(self, symbol: Symbol) -> list[Symbol]:
        kind = symbol.type
        if isinstance(kind, ArrayOf):
            kind = replace(kind, element=self._values.vector(kind.element))
        else:
            kind = self._values.vector(kind)
        self._values.copies[symbol] = [Symbol(f"{symbol.name}_v{at}", kind) for at in self._groups]
        return self._values.copies[symbol]

    def _closed(self, expr: Expr) -> Expr:
        """With the counter in place of the variables that follow it."""

        def rule(part: Expr) -> Expr | None:
            if isinstance(part, Fence):
                return rewrite(part.operand, rule)
            if isinstance(part, Call) and part.meaning:
                return rewrite(part.meaning, rule)
            return self._known.get(part.symbol) if isinstance(part, Var) else None

        return rewrite(expr, rule)

    def _block(self, block: Block, lives: Lives) -> Block:
        return tuple(new for stmt in block for new in self._statement(stmt, lives))

    @contextmanager
    def _skippable(self) -> Iterator[None]:
        """For code that may not run, whose accesses tell nothing afterwards."""
        before = set(self._values.loaded), set(self._stored)
        yield
        self._values.loaded, self._stored = before

    def _taken(self) -> tuple[tuple[Symbol, Expr | None], ...]:
        held, self._values.held = tuple(self._values.held), []
        return held

    def _prepared(self, stmt: Stmt) -> Stmt:
        """After the values that were held for it."""
        return Let(held, (stmt,)) if (held := self._taken()) else stmt

    def _statement(self, stmt: Stmt, lives: Lives) -> Iterator[Stmt]:
        values = self._values
        if not any(isinstance(inner, Let | For) for inner in statements([stmt])):
            [closed] = map_expressions((stmt,), self._closed)
            if shared := self._shared(closed):
                for group, live in enumerate(lives):
                    yield self._prepared(in_order(values, closed, shared, group, live))
                return
        match stmt:
            case Let(bindings, body):
                changed = assigned(body)
                outer = dict(self._known), dict(values.copies), dict(values.steady)
                kept = [n for s, v in bindings for n in self._bound(s, v, s in changed, lives)]
                yield Let(tuple(kept), self._block(body, lives))
                self._known, values.copies, values.steady = outer
            case Assign(target, value):
                target, value = self._closed(target), self._closed(value)
                if not lives[0]:
                    values.note_loads(value)
                    self._note_stores({target})
                for group, live in enumerate(lives):
                    yield self._prepared(self._assigned(target, value, group, live))
            case If(test, then, otherwise) if self._is_uniform(test := self._closed(test), lives):
                arms = []
                for arm in (then, otherwise):
                    with self._skippable():
                        arms.append(self._block(arm, lives))
                yield If(test, arms[0], arms[1])
            case If() if chosen := self._as_choice(stmt):
                yield from self._statement(chosen, lives)
            case If():
                yield self._both_arms(stmt, lives)
            case For(_, start, test, threads=False) if not any(
                values.varies(self._closed(e)) for e in (start, test)
            ):
                head = replace(stmt, start=self._closed(start), test=self._closed(test))
                outer_channels = values.channels
                with self._skippable():
                    values.channels = outer_channels or (None if lives[0] else self._channels(head))
                    body = self._block(stmt.body, lives)
                values.channels = outer_channels
                yield replace(head, body=body, independent=False, vectors=0)
            case _:
                raise Unfit("its iterations take different ways through it")

    def _is_uniform(self, test: Expr, lives: Lives) -> bool:
        """Whether all lanes take the same way, which can be told even if none of them is live."""
        values, live = self._values, lives[0]
        return not (values.varies(test) or (live and live.could_fail(test, values.is_there)))

    def _note_stores(self, places: set[Expr]) -> None:
        self._stored |= (cells := self._values.cells(places))
        self._values.loaded |= cells

    def _bound(
        self, symbol: Symbol, value: Expr | None, changes: bool, lives: Lives
    ) -> list[tuple[Symbol, Expr | None]]:
        values = self._values
        self._known.pop(symbol, None)
        if value is None:
            return [(copy, None) for copy in (self._declared(symbol) if changes else [symbol])]
        value = self._closed(value)
        if not changes and self._is_uniform(value, lives):
            values.steady[symbol] = substitute(value, values.steady)
            return [(symbol, value)]
        is_data = any(map(is_load, values_in(value))) or values.copies.keys() & symbols(value)
        if not (changes or is_data):
            is_number = isinstance(symbol.type, Int | Float)
            self._known[symbol] = converted(value, symbol.type) if is_number else value
            return []
        value = converted(value, symbol.type)
        vectors = [values.value(value, group, live) for group, live in enumerate(lives)]
        if not lives[0]:
            values.note_loads(value)
        return [*self._taken(), *zip(self._declared(symbol), vectors, strict=True)]

    def _assigned(self, target: Expr, value: Expr, group: int, live: Live | None) -> Stmt:
        values = self._values
        new = values.value(converted(value, target.type), group, live)
        if own := values.own(target, group):
            if not live:
                return Assign(own, new)
            store = Assign(own, values.blend(live.mask, new, own))
            is_there = isinstance(target, Var) or values.is_there(target)
            return store if is_there else If(values.any(live.mask), (store,))
        if isinstance(target, Bytes):
            raise Unfit("it copies bytes")
        # A store that the source skips could race with another thread, or hit read-only memory.
        if values.is_row(target) and (not live or values.cells({target}) & self._stored):
            row = values.row(target, group)
            new = values.blend(live.mask, new, row) if live else new
            keeps = live or (isinstance(value, Select) and target in operands(value)[1:])
            if keeps and scalar_bytes(target.type) >= scalar_bytes(INT):
                new = OnLanes("whole", (new,), new.type)
            return Assign(row, new)
        one = OnLanes("lane", (values.hold(new), LANE), target.type)
        return each_lane(values, Assign(values.at(target, group, LANE), one), live)

    def _both_arms(self, stmt: If, lives: Lives) -> Stmt:
        """The outcome of the test is kept, since the arms may change what it reads."""
        values, test = self._values, self._closed(stmt.condition)
        if not lives[0]:
            values.note_loads(test)
            self._note_stores(set(map(self._closed, surely_stored((stmt,)))))
        masks = [values.mask(test, group, live) for group, live in enumerate(lives)]
        masks = [values.nonzero(values.flags(mask)) for mask in masks]
        held, body = self._taken(), list[Stmt]()
        for arm, holds in ((stmt.then, True), (stmt.otherwise, False)):
            own = [Live.within(o, None, m, holds) for o, m in zip(lives, masks, strict=True)]
            code, some = self._block(arm, own), own[0].mask
            for live in own[1:]:
                some = Binary("|", some, live.mask, some.type)
            body += [If(values.any(some), code)] if self._is_long(arm) else code
        return Let(held, tuple(body))

    def _as_choice(self, stmt: Stmt) -> Assign | None:
        return None if self._is_long((stmt,)) else as_assignment(stmt)

    def _is_long(self, arm: Block) -> bool:
        """A loop always is, and its bounds may mean nothing unless some lane comes to it."""
        values = (s.value for s in statements(arm) if isinstance(s, Assign))
        parts = (part for value in values for part in values_in(value))
        count = sum(isinstance(part, Binary | Unary | Call | Select) for part in parts)
        return count > _SHORT_ARM or any(isinstance(s, For) for s in statements(arm))

    def _shared(self, stmt: Stmt) -> set[Expr]:
        """The places through which one lane's run of the statement may bear on the next one's.

        A record in a row is none, but it is as seldom set.
        """
        values, stmt = self._values, stmt if is_record(stmt) else self._as_choice(stmt) or stmt
        places = {target for target in targets_in((stmt,)) if not values.own(target, 0)}
        if isinstance(stmt, If) and is_record(stmt) and not values.cells(places) & self._stored:
            return places
        if not (places := {place for place in places if not values.is_row(place)}):
            return places
        uses = Counter(part for part in parts_in([stmt]) if part in places)
        return {place for place in places if isinstance(place, Var) or uses[place] > 1}

    def _channels(self, loop: For) -> Channels | None:
        """A loop that asks for vectors too, unless values of single lanes flow in or out."""
        is_closed = self._values.copies.keys() & mentioned(loop.body) <= {*loop.private}
        match loop.start, loop.test:
            case Const(0) | Cast(Const(0)), Binary("<", Var(at) | Cast(Var(at)), count) if (
                loop.vectors and is_closed and at is loop.counter and loop.step == 1
            ):
                return Channels(loop.counter, converted(count, LONG))
        return None
