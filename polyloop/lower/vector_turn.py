"""One turn of a loop in vectors: which iteration each lane has, and where its values lie."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from polyloop.lower.vector_rows import SINGLE, amount, stride
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Const,
    Expr,
    Index,
    OnLanes,
    Symbol,
    Var,
    converted,
    is_load,
    operands,
    rewrite,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.lanes import (
    always_computed,
    is_lane,
)
from polyloop.tree.types import INT, ArrayOf, Float, Int, Type
from polyloop.tree.vectors import Lanes, Vector, mask_for, vector_of


class Unfit(Exception):
    """The loop cannot be in vectors, for the reason that is given."""


class Channels(NamedTuple):
    """An inner loop from 0 to before `trips`, whose iterations the lanes also run through."""

    counter: Symbol
    trips: Expr


def promoted(kind: Type) -> Type:
    """The type in which to add lanes to a counter. C has no arithmetic on a narrower one."""
    return INT if isinstance(kind, Int) and kind.bits < INT.bits else kind


class Turn:
    """A `group` is one of the vectors of a turn.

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

    def nonzero(self, vector: Expr) -> Expr:
        kind = vector.type
        assert isinstance(kind, Vector)
        return Binary("!=", vector, self.splat(0, kind.lane), mask_for(kind))


def lane_holds(flags: Expr, lane: Expr) -> Expr:
    assert isinstance(flags.type, Vector)
    kind = promoted(flags.type.lane)
    one = converted(OnLanes("lane", (flags, lane), flags.type.lane), kind)
    return Binary("!=", one, converted(ZERO, kind), INT)
