"""The body of a loop, for several iterations at once.

Each lane computes what its iteration did, in the same order. The loops inside stay loops, so sums
run side by side in registers. What vectors have no operator for is done lane by lane.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from polyloop.tree.expr import (
    ZERO,
    Binary,
    Bytes,
    Call,
    Cast,
    Const,
    Expr,
    Fence,
    Fitting,
    Index,
    Member,
    OnLanes,
    Select,
    Symbol,
    Unary,
    Var,
    converted,
    is_load,
    operands,
    rewrite,
    symbols,
)
from polyloop.tree.idle import Live, may_raise
from polyloop.tree.lanes import (
    VECTOR_CALLS,
    as_assignment,
    as_choice,
    can_blend,
    comparisons,
    is_lane,
    is_logical,
    is_operator,
    is_record,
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
    statements,
)
from polyloop.tree.types import INT, ArrayOf, Float, Int, Type, scalar_bytes
from polyloop.tree.vectors import THIS_LANE, Lanes, Vector, mask_for, vector_of

_NUMBER = Var(Symbol("lane", INT))


class Unfit(Exception):
    """The loop cannot be in vectors, for the reason that is given."""


def slope(expr: Expr, counter: Symbol) -> int | None:
    """By how much its value grows with the counter. None if that varies, as it does for a load."""
    if counter not in symbols(expr):
        return 0
    parts = [slope(part, counter) for part in operands(expr)]
    match expr, parts:
        case Var(), _:
            return 1
        case Cast(operand, Int() as kind), [only] if isinstance(operand.type, Int):
            return only if isinstance(expr, Fitting) or kind.holds(operand.type) else None
        case Binary("+" | "-" as op, wraps=False), [int(first), int(second)]:
            return first + second if op == "+" else first - second
    return None


def promoted(kind: Type) -> Type:
    """The type in which to add lanes to a counter. C has no arithmetic on a narrower one."""
    return INT if isinstance(kind, Int) and kind.bits < INT.bits else kind


def _zero(kind: Type) -> Expr:
    if isinstance(kind, Vector):
        return OnLanes("splat", (converted(ZERO, kind.lane),), kind)
    return ZERO


class VectorBody:
    """The body for `count` vectors of so many `lanes`."""

    def __init__(self, loop: For, count: int, lanes: Lanes) -> None:
        self._loop, self._counter, self._groups = loop, loop.counter, range(count)
        self._lanes = lanes
        self._known: dict[Symbol, Expr] = {}
        self._copies: dict[Symbol, list[Symbol]] = {}

    def body(self) -> Block:
        written = (s.target for s in statements(self._loop.body) if isinstance(s, Assign))
        roots = {next(symbols(target), None) for target in written}
        own = [copy for s in self._loop.private if s in roots for copy in self._declared(s)]
        zeros = tuple((s, _zero(s.type)) for s in own)
        return (Let(zeros, self._block(self._loop.body)),)

    def _type(self, kind: Type) -> Type:
        if isinstance(kind, ArrayOf):
            return replace(kind, element=self._type(kind.element))
        if not self._fits(kind):
            raise Unfit("its values are not all numbers of one width, 32 or 64 bits")
        return vector_of(kind)

    def _fits(self, kind: Type) -> bool:
        return is_lane(kind) and scalar_bytes(kind) == scalar_bytes(self._lanes.vector.lane)

    def _declared(self, symbol: Symbol) -> list[Symbol]:
        kind = self._type(symbol.type)
        self._copies[symbol] = [Symbol(f"{symbol.name}_v{at}", kind) for at in self._groups]
        return self._copies[symbol]

    def _varies(self, expr: Expr) -> bool:
        return any(s is self._counter or s in self._copies for s in symbols(expr))

    def _closed(self, expr: Expr) -> Expr:
        """With the counter in place of the variables that follow it."""

        def rule(part: Expr) -> Expr | None:
            if isinstance(part, Fence):
                return rewrite(part.operand, rule)
            if isinstance(part, Call) and part.meaning:
                return rewrite(part.meaning, rule)
            return self._known.get(part.symbol) if isinstance(part, Var) else None

        return rewrite(expr, rule)

    def _block(self, block: Block) -> Block:
        return tuple(new for stmt in block for new in self._statement(stmt))

    def _statement(self, stmt: Stmt) -> Iterator[Stmt]:
        match stmt:
            case Let(bindings, body):
                changed, outer = assigned(body), (dict(self._known), dict(self._copies))
                kept = [new for s, v in bindings for new in self._bound(s, v, s in changed)]
                yield Let(tuple(kept), self._block(body))
                self._known, self._copies = outer
            case Assign(target, value):
                for group in self._groups:
                    yield self._assigned(self._closed(target), self._closed(value), group)
            case If(test, then, otherwise) if not self._varies(test := self._closed(test)):
                yield If(test, self._block(then), self._block(otherwise))
            case If() if chosen := as_assignment(stmt):
                yield from self._statement(chosen)
            case If(test, (Assign(target, value),)) if is_record(stmt):
                for group in self._groups:
                    mask = self._mask(self._closed(test), group)
                    here = [
                        self._at(self._closed(e), group, _NUMBER) for e in (test, target, value)
                    ]
                    one = If(here[0], (Assign(here[1], here[2]),))
                    yield If(OnLanes("any", (mask,), INT), (self._each_lane(one),))
            case For(_, start, test, threads=False) if not any(
                self._varies(self._closed(e)) for e in (start, test)
            ):
                head = replace(stmt, start=self._closed(start), test=self._closed(test))
                yield replace(head, body=self._block(stmt.body), independent=False, vectors=0)
            case _:
                raise Unfit("its iterations take different ways through it")

    def _bound(
        self, symbol: Symbol, value: Expr | None, changes: bool
    ) -> list[tuple[Symbol, Expr | None]]:
        self._known.pop(symbol, None)
        value = value and self._closed(value)
        if value is None or not (changes or self._varies(value)):
            return [(symbol, value)]
        is_data = any(map(is_load, values_in(value))) or self._copies.keys() & symbols(value)
        if not (changes or is_data):
            is_number = isinstance(symbol.type, Int | Float)
            self._known[symbol] = converted(value, symbol.type) if is_number else value
            return []
        value = converted(value, symbol.type)
        values = [self._value(value, group) for group in self._groups]
        return list(zip(self._declared(symbol), values, strict=True))

    def _at(self, expr: Expr, group: int, lane: Expr | None = None) -> Expr:
        """Its value in one lane, or else in the group's first iteration."""
        at = converted(Var(self._counter), promoted(self._counter.type))
        if group:
            whole = Binary("*", Const(group, INT), self._lanes, INT) if group > 1 else self._lanes
            at = Binary("+", at, converted(whole, at.type), at.type)
        at = Binary("+", at, converted(lane, at.type), at.type) if lane else at
        at = converted(at, self._counter.type) if group or lane else Var(self._counter)

        def rule(part: Expr) -> Expr | None:
            if own := self._own(part, group):
                return OnLanes("lane", (own, lane or ZERO), part.type)
            return at if part == Var(self._counter) else None

        return rewrite(expr, rule)

    def _own(self, place: Expr, group: int) -> Expr | None:
        """The vector that stands for a private variable, or for a cell of a private array."""
        match place:
            case Var(symbol) if symbol in self._copies:
                return Var(self._copies[symbol][group])
            case Index(Var(symbol), index) if symbol in self._copies:
                if self._varies(index):
                    raise Unfit("a subscript of a temporary array differs among its iterations")
                return Index(Var(self._copies[symbol][group]), index, self._type(place.type))
        return None

    def _is_row(self, place: Expr) -> bool:
        """Whether the lanes lie side by side in memory."""
        is_cell = isinstance(place, Index) and not isinstance(place, Bytes)
        is_direct = not any(symbol in self._copies for symbol in symbols(place))
        slopes = [slope(part, self._counter) for part in operands(place)]
        return is_cell and is_direct and slopes == [0, 1]

    def _row(self, place: Expr, group: int) -> Expr:
        return OnLanes("row", (self._at(place, group),), self._type(place.type))

    def _assigned(self, target: Expr, value: Expr, group: int) -> Stmt:
        new = self._value(converted(value, target.type), group)
        if own := self._own(target, group):
            return Assign(own, new)
        if self._is_row(target):
            if isinstance(value, Select) and target in (value.then, value.otherwise):
                new = OnLanes("whole", (new,), new.type)
            return Assign(self._row(target, group), new)
        if not isinstance(target, Index | Member) or isinstance(target, Bytes):
            raise Unfit("its iterations share a variable, or copy bytes")
        held = Symbol("lanes", new.type)
        one = OnLanes("lane", (Var(held), _NUMBER), target.type)
        store = Assign(self._at(target, group, _NUMBER), one)
        return Let(((held, new),), (self._each_lane(store),))

    def _each_lane(self, stmt: Stmt) -> For:
        return For(_NUMBER.symbol, ZERO, Binary("<", _NUMBER, self._lanes, INT), 1, (stmt,))

    def _value(self, expr: Expr, group: int, live: Live | None = None) -> Expr:
        """Only the `live` lanes compute it in the source, so the others must raise no exception."""
        kind = self._type(expr.type)
        while live and expr in live.sure:
            live = live.outer
        live = live if live and live.could_raise(expr) else None
        if not (live or self._varies(expr)):
            return OnLanes("splat", (expr,), kind)
        if own := self._own(expr, group):
            return own
        match expr := as_choice(expr):
            case Index() if self._is_row(expr):
                return self._row(expr, group)
            case Binary() if is_operator(expr):
                return self._operation(expr, group, live, bool(live) and may_raise(expr))
            case Unary(_, only) if is_operator(expr):
                return replace(expr, operand=self._value(only, group, live), type=kind)
            case Cast(only) if self._fits(only.type):
                operand = self._harmless if live and may_raise(expr) else self._value
                return Cast(operand(only, group, live), kind)
            case Call(name, (only,), pure=True) if name in VECTOR_CALLS:
                return replace(expr, arguments=(self._value(only, group),), type=kind)
            case Select(test, then, otherwise) if not (
                self._varies(test) or (live and live.could_raise(test))
            ):
                first, second = (self._value(arm, group, live) for arm in (then, otherwise))
                return Select(test, first, second, kind)
            case Select(test, then, otherwise) if self._can_blend(expr):
                with suppress(Unfit):
                    mask = self._mask(test, group, live)
                    first = self._value(then, group, Live.within(live, test, mask, True))
                    second = self._value(otherwise, group, Live.within(live, test, mask, False))
                    return OnLanes("blend", (mask, first, second), kind)
        if live:
            raise Unfit("an arm that an iteration skips could raise an exception")
        return OnLanes("each", (self._at(expr, group, THIS_LANE),), kind)

    def _operation(self, expr: Binary, group: int, live: Live | None, is_masked: bool) -> Expr:
        """A product stays in its sum, even if all lanes share it, since the two may be fused."""
        is_sum = expr.op in ("+", "-") and isinstance(expr.type, Float)

        def operand(part: Expr, idle: int) -> Expr:
            if is_sum and isinstance(part, Binary) and part.op == "*":
                return self._operation(part, group, live, is_masked)
            if is_masked:
                return self._harmless(part, group, live, idle)
            return self._value(converted(part, expr.type), group, live)

        left, right = operand(expr.left, 0), operand(expr.right, int(expr.op == "/"))
        return replace(expr, left=left, right=right, type=self._type(expr.type))

    def _harmless(self, expr: Expr, group: int, live: Live | None, idle: int = 0) -> Expr:
        """With 0 in the idle lanes, on which all arithmetic is exact; or 1 for a divisor."""
        assert live
        value = self._value(expr, group, live)
        if not idle and may_raise(expr) and expr not in live.sure:
            return value
        spare = self._value(converted(Const(idle, INT), expr.type), group)
        return OnLanes("blend", (live.mask, value, spare), value.type)

    def _mask(self, test: Expr, group: int, live: Live | None = None) -> Expr:
        kind = mask_for(self._lanes.vector)
        if not is_logical(test):
            [only] = comparisons(test)
            left, right = (
                self._harmless(side, group, live)
                if live and may_raise(only) and not live.is_ordered(side)
                else self._value(side, group, live)
                for side in (only.left, only.right)
            )
            return replace(only, left=left, right=right, type=kind)
        first, *rest = operands(test)
        mask = self._mask(first, group, live)
        if not isinstance(test, Binary):
            return Unary("~", mask, kind)
        second = self._mask(rest[0], group, Live.within(live, first, mask, test.op == "&&"))
        return Binary(test.op[0], mask, second, kind)

    def _can_blend(self, choice: Select) -> bool:
        fits = all(self._fits(test.left.type) for test in comparisons(choice.condition))
        return fits and can_blend(choice, lambda part: self._own(part, 0))
