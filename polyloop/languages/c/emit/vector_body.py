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
    Select,
    Symbol,
    Unary,
    Var,
    Verbatim,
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
from polyloop.tree.types import (
    INT,
    ArrayOf,
    Float,
    Int,
    Other,
    Type,
    integer,
    scalar_bytes,
)

_LANE = Var(Symbol("polyloop_lane", INT, "local"))
_NUMBER = Var(Symbol("lane", INT))


class Unfit(Exception):
    """The loop stays as it is."""


def _lane(kind: Int) -> Int:
    """`long` and `long long` are one type to the tree, but cannot stand beside each other."""
    return integer(kind.bits, kind.signed)


def type_word(kind: Type) -> Verbatim:
    assert isinstance(kind, Int | Float | Other)
    return Verbatim(_lane(kind).name if isinstance(kind, Int) else kind.name)


def vector_of(kind: Type) -> Other:
    sort = "f" if isinstance(kind, Float) else "i" if isinstance(kind, Int) and kind.signed else "u"
    return Other(f"polyloop_{sort}{8 * scalar_bytes(kind)}")


def _number(expr: Expr) -> Expr:
    """Of exactly the lanes' type, which an enumeration or a `long long` is not.

    Nor is a variable that another build widens, where this code must still compile.
    """
    if isinstance(expr, Const) and not expr.name:
        return expr
    inner = expr.operand if isinstance(expr, Cast) else expr
    return Cast(inner, _lane(expr.type) if isinstance(expr.type, Int) else expr.type)


def slope(expr: Expr, counter: Symbol) -> int | None:
    """By how much it grows with the counter; for a place, in cells. None if that varies."""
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
        case Index(), [0, only] if not isinstance(expr.type, ArrayOf):
            return only
    return None


class VectorBody:
    """The body for `count` vectors. `used` gathers the types that they hold."""

    def __init__(self, loop: For, count: int, lanes: Expr, used: dict[Type, None]) -> None:
        self._loop, self._counter, self._groups = loop, loop.counter, range(count)
        self._lanes, self._used = lanes, used
        self._known: dict[Symbol, Expr] = {}
        self._copies: dict[Symbol, list[Symbol]] = {}

    def body(self) -> Block:
        written = (s.target for s in statements(self._loop.body) if isinstance(s, Assign))
        roots = {next(symbols(target), None) for target in written}
        own = [copy for s in self._loop.private if s in roots for copy in self._declared(s)]
        zeros = tuple((s, ZERO if isinstance(s.type, ArrayOf) else Verbatim("{0}")) for s in own)
        return (Let(zeros, self._block(self._loop.body)),)

    def _type(self, kind: Type) -> Type:
        if isinstance(kind, ArrayOf):
            return replace(kind, element=self._type(kind.element))
        if not is_lane(kind) or any(scalar_bytes(k) != scalar_bytes(kind) for k in self._used):
            raise Unfit
        self._used.setdefault(kind)
        return vector_of(kind)

    def _fits(self, kind: Type) -> bool:
        return is_lane(kind) and all(scalar_bytes(k) == scalar_bytes(kind) for k in self._used)

    def _macro(self, name: str, kind: Type, *arguments: Expr) -> Expr:
        return Call(f"POLYLOOP_{name}", (type_word(self._type(kind)), *arguments), self._type(kind))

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
                    yield If(Call("POLYLOOP_ANY", (mask,), INT), (self._each_lane(one),))
            case For(_, start, test, threads=False) if not any(
                self._varies(self._closed(e)) for e in (start, test)
            ):
                head = replace(stmt, start=self._closed(start), test=self._closed(test))
                yield replace(head, body=self._block(stmt.body), independent=False, vectors=0)
            case _:
                raise Unfit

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
        values = [self._whole(value, group) for group in self._groups]
        return list(zip(self._declared(symbol), values, strict=True))

    def _at(self, expr: Expr, group: int, lane: Expr | None = None) -> Expr:
        """Its value in one lane, or else in the group's first iteration."""
        at: Expr = Var(self._counter)
        if group:
            whole = Binary("*", Const(group, INT), self._lanes, INT) if group > 1 else self._lanes
            at = Binary("+", at, converted(whole, at.type), at.type)
        at = Binary("+", at, converted(lane, at.type), at.type) if lane else at

        def rule(part: Expr) -> Expr | None:
            if own := self._own(part, group):
                return Index(own, lane or ZERO, part.type)
            return at if part == Var(self._counter) else None

        return rewrite(expr, rule)

    def _own(self, place: Expr, group: int) -> Expr | None:
        """The vector that stands for a private variable, or for a cell of a private array."""
        match place:
            case Var(symbol) if symbol in self._copies:
                return Var(self._copies[symbol][group])
            case Index(Var(symbol), index) if symbol in self._copies:
                if self._varies(index):
                    raise Unfit
                return Index(Var(self._copies[symbol][group]), index, self._type(place.type))
        return None

    def _is_row(self, place: Expr) -> bool:
        """Whether the lanes lie side by side in memory."""
        is_cell = isinstance(place, Index) and not isinstance(place, Bytes)
        is_direct = not any(symbol in self._copies for symbol in symbols(place))
        return is_cell and is_direct and slope(place, self._counter) == 1

    def _assigned(self, target: Expr, value: Expr, group: int) -> Stmt:
        new = self._whole(converted(value, target.type), group)
        if own := self._own(target, group):
            return Assign(own, new)
        if self._is_row(target):
            if isinstance(value, Select) and target in (value.then, value.otherwise):
                new = Call("POLYLOOP_WHOLE", (new,), new.type)
            return Assign(self._macro("STORE", target.type, self._at(target, group)), new)
        if not isinstance(target, Index | Member) or isinstance(target, Bytes):
            raise Unfit
        held = Symbol("lanes", new.type)
        store = Assign(self._at(target, group, _NUMBER), Index(Var(held), _NUMBER, target.type))
        return Let(((held, new),), (self._each_lane(store),))

    def _each_lane(self, stmt: Stmt) -> For:
        return For(_NUMBER.symbol, ZERO, Binary("<", _NUMBER, self._lanes, INT), 1, (stmt,))

    def _whole(self, expr: Expr, group: int, live: Live | None = None) -> Expr:
        self._type(expr.type)
        if self._varies(expr) or (live and live.could_raise(expr)):
            return self._value(expr, group, live)
        return self._macro("SPLAT", expr.type, self._value(expr, group))

    def _value(self, expr: Expr, group: int, live: Live | None = None) -> Expr:
        """A vector, or a number of exactly its type if all lanes have the same.

        Only the `live` lanes compute it in the source, so the others must raise no exception.
        """
        while live and expr in live.sure:
            live = live.outer
        live = live if live and live.could_raise(expr) else None
        if not (live or self._varies(expr)):
            return _number(expr)
        kind = self._type(expr.type)
        if own := self._own(expr, group):
            return own
        match expr := as_choice(expr):
            case Index() if self._is_row(expr):
                return self._macro("LOAD", expr.type, self._at(expr, group))
            case Binary(op, left, right) if is_operator(expr):
                operand = self._harmless if live and may_raise(expr) else self._value
                second = self._harmless(right, group, live, 1) if live and op == "/" else None
                second = second or operand(right, group, live)
                return Binary(op, operand(left, group, live), second, kind)
            case Unary(op, only) if is_operator(expr):
                return Unary(op, self._value(only, group, live), kind)
            case Cast(only) if self._fits(only.type):
                operand = self._harmless if live and may_raise(expr) else self._value
                parts = operand(only, group, live), type_word(kind)
                return Call("__builtin_convertvector", parts, kind)
            case Call(name, (only,)) if name in VECTOR_CALLS:
                macro = "FABS" if "abs" in name else f"{name.upper()}_OF"
                return self._macro(macro, expr.type, self._value(only, group))
            case Select(test, then, otherwise) if not (
                self._varies(test) or (live and live.could_raise(test))
            ):
                # gcc tells the vector that a macro loads from one that it computes.
                arms = (Cast(self._whole(arm, group, live), kind) for arm in (then, otherwise))
                return Select(test, next(arms), next(arms), kind)
            case Select(test, then, otherwise) if self._can_blend(expr):
                with suppress(Unfit):
                    mask = self._mask(test, group, live)
                    first = self._whole(then, group, Live.within(live, test, mask, True))
                    second = self._whole(otherwise, group, Live.within(live, test, mask, False))
                    return self._macro("BLEND", expr.type, mask, first, second)
        if live:
            raise Unfit
        return self._macro("EACH", expr.type, self._at(expr, group, _LANE))

    def _harmless(self, expr: Expr, group: int, live: Live | None, idle: int = 0) -> Expr:
        """With 0 in the idle lanes, on which all arithmetic is exact; or 1 for a divisor."""
        assert live
        value = self._whole(expr, group, live)
        if not idle and may_raise(expr) and expr not in live.sure:
            return value
        spare = self._whole(converted(Const(idle, INT), expr.type), group)
        return self._macro("BLEND", expr.type, live.mask, value, spare)

    def _mask(self, test: Expr, group: int, live: Live | None = None) -> Expr:
        """All bits are set in the lanes where the test holds."""
        if not is_logical(test):
            [only] = comparisons(test)
            sides: list[Expr] = []
            for side in (only.left, only.right):
                if live and may_raise(only) and not live.is_ordered(side):
                    sides.append(self._harmless(side, group, live))
                else:
                    needs_vector = not (sides or self._varies(only.right))
                    sides.append((self._whole if needs_vector else self._value)(side, group, live))
            return Binary(only.op, sides[0], sides[1], INT)
        left, *right = operands(test)
        mask = self._mask(left, group, live)
        if not isinstance(test, Binary):
            return Unary("~", mask, INT)
        rest = self._mask(right[0], group, Live.within(live, left, mask, test.op == "&&"))
        return Binary(test.op[0], mask, rest, INT)

    def _can_blend(self, choice: Select) -> bool:
        fits = all(self._fits(test.left.type) for test in comparisons(choice.condition))
        return fits and can_blend(choice, lambda part: self._own(part, 0))
