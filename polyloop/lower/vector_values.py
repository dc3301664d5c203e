"""Expressions for several iterations at once, one in each lane.

Narrow values have shorter vectors, so that all have equally many lanes. What vectors have no
operator for is done lane by lane.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

from polyloop.lower.vector_rows import SINGLE, amount, stride
from polyloop.tree.expr import (
    ONE,
    ZERO,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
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
    walk,
)
from polyloop.tree.idle import Live, may_fail, may_raise
from polyloop.tree.lanes import (
    VECTOR_CALLS,
    always_computed,
    as_choice,
    comparisons,
    is_lane,
    is_logical,
    is_operator,
)
from polyloop.tree.types import INT, ArrayOf, Float, Int, Type, integer
from polyloop.tree.vectors import THIS_LANE, Lanes, Vector, mask_for, vector_of

# A mask of more parts than this is not written out again for each use.
_SHORT_MASK = 16


class Unfit(Exception):
    """The loop cannot be in vectors, for the reason that is given."""


class Channels(NamedTuple):
    """An inner loop from 0 to before `trips`, whose iterations the lanes also run through."""

    counter: Symbol
    trips: Expr


def promoted(kind: Type) -> Type:
    """The type in which to add lanes to a counter. C has no arithmetic on a narrower one."""
    return INT if isinstance(kind, Int) and kind.bits < INT.bits else kind


def is_product_in(whole: Expr, part: Expr) -> bool:
    """A product stays in its sum, even if all lanes share it, since the two may be fused."""
    is_sum = isinstance(whole, Binary) and whole.op in ("+", "-") and isinstance(whole.type, Float)
    return is_sum and isinstance(part, Binary) and part.op == "*"


class VectorValues:
    """A `group` is one of the vectors of a turn. Only `live` lanes compute a value in the source.

    `copies` has the vectors of each private variable, and `steady` the values of the variables
    that all lanes share. All lanes have touched the cells in `loaded`. The variables in `held`
    must be given their values before the code that uses them.
    """

    def __init__(self, counter: Symbol, lanes: Lanes) -> None:
        self.counter, self.lanes = counter, lanes
        self.channels: Channels | None = None
        self.copies: dict[Symbol, list[Symbol]] = {}
        self.steady: dict[Symbol, Expr] = {}
        self.loaded: set[Expr] = set()
        self.held: list[tuple[Symbol, Expr | None]] = []
        self._numbers = count()

    def fits(self, kind: Type) -> bool:
        is_number = isinstance(kind, Int | Float) and kind.bits <= self.lanes.vector.widest
        return is_number and is_lane(kind)

    def vector(self, kind: Type) -> Vector:
        if not self.fits(kind):
            raise Unfit("its values are not all integers, `float` or `double`")
        return vector_of(kind, self.lanes.vector.widest)

    def varies(self, expr: Expr) -> bool:
        counters = self.counter, self.channels and self.channels.counter
        return any(s in counters or s in self.copies for s in symbols(expr))

    def at(self, expr: Expr, group: int, lane: Expr | None = None) -> Expr:
        """Its value in one lane, or else in the group's first."""
        moved: dict[Expr, Expr] = {}
        whole = Binary("*", Const(group, INT), self.lanes, INT) if group > 1 else self.lanes
        steps: list[Expr] = [whole] if group else []
        if self.channels:
            channel, kind = Var(self.channels.counter), self.channels.trips.type
            cells = Binary("*", converted(channel, kind), converted(self.lanes, kind), kind)
            cells = Binary("+", cells, converted(lane, kind), kind) if lane else cells
            steps.append(Binary("/", cells, self.channels.trips, kind))
            moved[channel] = converted(Binary("%", cells, self.channels.trips, kind), channel.type)
        elif lane:
            steps.append(lane)
        at = converted(Var(self.counter), promoted(self.counter.type))
        for step in steps:
            at = Binary("+", at, converted(step, at.type), at.type)
        if steps:
            moved[Var(self.counter)] = converted(at, self.counter.type)

        def rule(part: Expr) -> Expr | None:
            if own := self.own(part, group):
                return OnLanes("lane", (own, lane or ZERO), part.type)
            return moved.get(part) if isinstance(part, Var) else None

        return rewrite(expr, rule)

    def own(self, place: Expr, group: int) -> Expr | None:
        """The vector that stands for a private variable, or for a cell of a private array."""
        match place:
            case Var(symbol) if symbol in self.copies:
                return Var(self.copies[symbol][group])
            case Index(Var(symbol), index) if symbol in self.copies:
                if self.varies(index):
                    raise Unfit("a subscript of a temporary array differs among its iterations")
                return Index(Var(self.copies[symbol][group]), index, self.vector(place.type))
        return None

    def is_row(self, place: Expr) -> bool:
        """Whether the lanes lie side by side in memory."""
        if any(symbol in self.copies for symbol in symbols(place)):
            return False
        if not self.channels:
            return stride(place, self.counter) == SINGLE
        is_next = stride(place, self.channels.counter) == SINGLE
        return is_next and stride(place, self.counter) == amount(self.channels.trips)

    def row(self, place: Expr, group: int) -> Expr:
        return OnLanes("row", (self.at(place, group),), self.vector(place.type))

    def cells(self, places: set[Expr]) -> set[Expr]:
        """Those that mean one cell throughout an iteration, in terms that always do.

        No iteration writes what all of them read, so only a subscript that varies can change.
        """

        def is_fixed(place: Expr) -> bool:
            parts = (part for operand in operands(place) for part in walk(operand))
            data = (
                p for p in parts if is_load(p) or (isinstance(p, Var) and p.symbol in self.copies)
            )
            return not any(self.varies(p) for p in data if not isinstance(p.type, ArrayOf))

        return {substitute(p, self.steady) for p in places if is_load(p) and is_fixed(p)}

    def note_loads(self, expr: Expr) -> None:
        self.loaded |= self.cells(always_computed(expr))

    def is_there(self, place: Expr) -> bool:
        """Whether every lane may load it."""
        is_constant = isinstance(place, Index) and isinstance(place.index, Const)
        is_own = is_constant and self.own(place, 0) is not None
        return is_own or substitute(place, self.steady) in self.loaded

    def hold(self, value: Expr) -> Expr:
        """In a variable, so that it is computed once."""
        if isinstance(value, Var):
            return value
        symbol = Symbol(f"lanes{next(self._numbers)}", value.type)
        self.held.append((symbol, value))
        return Var(symbol)

    def splat(self, number: int, kind: Type) -> Expr:
        return OnLanes("splat", (converted(Const(number, INT), kind),), self.vector(kind))

    def blend(self, mask: Expr, first: Expr, second: Expr) -> Expr:
        kind = first.type
        assert isinstance(kind, Vector)
        return OnLanes("blend", (converted(mask, mask_for(kind)), first, second), kind)

    def any(self, mask: Expr) -> Expr:
        return OnLanes("any", (converted(mask, mask_for(self.lanes.vector)),), INT)

    def flags(self, mask: Expr) -> Expr:
        """The mask as numbers, which a variable can hold."""
        assert isinstance(mask.type, Vector)
        return self.hold(self.blend(mask, *(self.splat(n, mask.type.lane) for n in (-1, 0))))

    def value(self, expr: Expr, group: int, live: Live | None = None) -> Expr:
        kind = self.vector(expr.type)
        while live and expr in live.sure:
            live = live.outer
        live = live if live and live.could_fail(expr, self.is_there) else None
        if not (live or self.varies(expr)):
            return OnLanes("splat", (expr,), kind)
        if own := self.own(expr, group):
            return Select(self.any(live.mask), own, self.splat(0, expr.type), kind) if live else own
        match expr := as_choice(expr):
            case Index() if not live and self.is_row(expr):
                return self.row(expr, group)
            case Binary() | Unary() if is_operator(expr) and isinstance(expr.type, Int):
                return self._on_integers(expr, group, live)
            case Binary() if is_operator(expr):
                return self._on_floats(expr, group, live, bool(live) and may_raise(expr))
            case Unary(_, only) if is_operator(expr):
                return replace(expr, operand=self.value(only, group, live), type=kind)
            case Cast(only) if self.fits(only.type):
                operand = self._harmless if live and may_raise(expr) else self.value
                return self._converted(operand(only, group, live), expr.type)
            case Call(name, (only,), pure=True) if name in VECTOR_CALLS:
                operand = self._harmless if live and "sqrt" in name else self.value
                return replace(expr, arguments=(operand(only, group, live),), type=kind)
            case Call(_, arguments, pure=True) if self.varies(expr):
                given = tuple(self.in_lane(part, group, THIS_LANE, live) for part in arguments)
                return self.hold(self._each(replace(expr, arguments=given), live))
            case Select():
                return self._chosen(expr, group, live)
        return self._one_by_one(expr, group, live)

    def in_lane(self, expr: Expr, group: int, lane: Expr, live: Live | None) -> Expr:
        """Its value in one lane, out of a vector if that saves work."""
        is_cell = is_load(expr) or isinstance(expr, Var)
        if is_cell or not (self.fits(expr.type) and self.varies(expr)):
            return self.at(expr, group, lane)
        return OnLanes("lane", (self.hold(self.value(expr, group, live)), lane), expr.type)

    def mask(self, test: Expr, group: int, live: Live | None = None) -> Expr:
        if not is_logical(test):
            [only] = comparisons(test)
            if not self.fits(only.left.type):
                return self.nonzero(self._one_by_one(Select(only, ONE, ZERO, INT), group, live))
            left, right = (
                self._harmless(side, group, live)
                if live and may_raise(only) and not live.is_ordered(side)
                else self.value(side, group, live)
                for side in (only.left, only.right)
            )
            return replace(only, left=left, right=right, type=mask_for(self.vector(only.left.type)))
        first, *rest = operands(test)
        mask = self._for_all_of(rest, first, self.mask(first, group, live))
        if not isinstance(test, Binary):
            return Unary("~", mask, mask.type)
        second = self.mask(rest[0], group, Live.within(live, first, mask, test.op == "&&"))
        return Binary(test.op[0], mask, converted(second, mask.type), mask.type)

    def nonzero(self, vector: Expr) -> Expr:
        kind = vector.type
        assert isinstance(kind, Vector)
        return Binary("!=", vector, self.splat(0, kind.lane), mask_for(kind))

    def _chosen(self, choice: Select, group: int, live: Live | None) -> Expr:
        test, *arms = operands(choice)
        if not (self.varies(test) or (live and live.could_fail(test, self.is_there))):
            held = len(self.held)
            first, second = (self.value(arm, group, live) for arm in arms)
            if not self.held[held:]:
                return Select(test, first, second, first.type)
            del self.held[held:]  # Those would be computed whichever arm is taken.
        mask = self._for_all_of(arms, test, self.mask(test, group, live))
        first = self.value(arms[0], group, Live.within(live, test, mask, True))
        second = self.value(arms[1], group, Live.within(live, test, mask, False))
        return self.blend(mask, first, second)

    def _for_all_of(self, parts: list[Expr], test: Expr, mask: Expr) -> Expr:
        """The mask of a test, out of a variable if it is long and those parts will repeat it."""
        live = Live.within(None, test, mask, True)
        is_long = any(islice(walk(mask), _SHORT_MASK, None))
        is_repeated = is_long and any(live.could_fail(part, self.is_there) for part in parts)
        return self.nonzero(self.flags(mask)) if is_repeated else mask

    def _one_by_one(self, expr: Expr, group: int, live: Live | None) -> Expr:
        if self.varies(expr):
            return self._each(self.at(expr, group, THIS_LANE), live)
        kind = self.vector(expr.type)
        if not live:
            return OnLanes("splat", (expr,), kind)
        once = Select(self.any(live.mask), expr, converted(ZERO, expr.type), expr.type)
        return self.blend(live.mask, OnLanes("splat", (once,), kind), self.splat(0, expr.type))

    def _each(self, one: Expr, live: Live | None) -> Expr:
        if live:
            runs = lane_holds(self.flags(live.mask), THIS_LANE)
            one = Select(runs, one, converted(ZERO, one.type), one.type)
        return OnLanes("each", (one,), self.vector(one.type))

    def _converted(self, value: Expr, to: Type) -> Expr:
        """Processors convert between floating-point numbers and no integers below 32 bits."""
        assert isinstance(value.type, Vector)
        kinds = value.type.lane, self.vector(to).lane
        if type(kinds[0]) is not type(kinds[1]) and min(kind.bits for kind in kinds) < INT.bits:
            value = Cast(value, self.vector(INT))
        return Cast(value, self.vector(to))

    def _on_integers(self, expr: Binary | Unary, group: int, live: Live | None) -> Expr:
        """Idle lanes wrap around, shift by less than their width, and divide by 1."""
        lane = expr.type
        assert isinstance(lane, Int)
        parts = [self.value(converted(part, lane), group, live) for part in operands(expr)]
        kind = own = self.vector(lane)
        if live and expr.op in ("/", "%") and may_fail(expr):
            parts[1] = self.blend(live.mask, parts[1], self.splat(1, lane))
        elif live and expr.op in ("<<", ">>"):
            parts[1] = Binary("&", parts[1], self.splat(lane.bits - 1, lane), kind)
        if (live or expr.wraps) and expr.op in ("+", "-", "*", "<<"):
            own = self.vector(integer(lane.bits, signed=False))
        first, *rest = (converted(part, own) for part in parts)
        new = Binary(expr.op, first, rest[0], own) if rest else Unary(expr.op, first, own)
        return converted(new, kind)

    def _on_floats(self, expr: Binary, group: int, live: Live | None, is_masked: bool) -> Expr:
        def operand(part: Expr, idle: int) -> Expr:
            if isinstance(part, Binary) and is_product_in(expr, part):
                return self._on_floats(part, group, live, is_masked)
            if is_masked:
                return self._harmless(part, group, live, idle)
            return self.value(converted(part, expr.type), group, live)

        left, right = operand(expr.left, 0), operand(expr.right, int(expr.op == "/"))
        return replace(expr, left=left, right=right, type=self.vector(expr.type))

    def _harmless(self, expr: Expr, group: int, live: Live | None, idle: int = 0) -> Expr:
        """With 0 in the idle lanes, on which all arithmetic is exact; or 1 for a divisor."""
        assert live
        value = self.value(expr, group, live)
        if not idle and may_raise(expr) and expr not in live.sure:
            return value
        return self.blend(live.mask, value, self.splat(idle, expr.type))


def lane_holds(flags: Expr, lane: Expr) -> Expr:
    assert isinstance(flags.type, Vector)
    kind = promoted(flags.type.lane)
    one = converted(OnLanes("lane", (flags, lane), flags.type.lane), kind)
    return Binary("!=", one, converted(ZERO, kind), INT)
