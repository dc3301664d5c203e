"""Expressions for several iterations at once, one in each lane.

Narrow values have shorter vectors, so that all have equally many lanes. What vectors have no
operator for is done lane by lane.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from polyloop.lower.vector_turn import Turn, lane_holds
from polyloop.tree.expr import (
    ONE,
    ZERO,
    Binary,
    Call,
    Cast,
    Expr,
    Index,
    OnLanes,
    Select,
    Unary,
    Var,
    converted,
    is_load,
    operands,
    walk,
)
from polyloop.tree.idle import Live, may_fail, may_raise
from polyloop.tree.lanes import (
    VECTOR_CALLS,
    as_choice,
    comparisons,
    is_logical,
    is_operator,
)
from polyloop.tree.types import INT, Float, Int, Type, integer
from polyloop.tree.vectors import THIS_LANE, Vector, mask_for

# A mask of more parts than this is not written out again for each use.
_SHORT_MASK = 16


def is_product_in(whole: Expr, part: Expr) -> bool:
    """A product stays in its sum, even if all lanes share it, since the two may be fused."""
    is_sum = isinstance(whole, Binary) and whole.op in ("+", "-") and isinstance(whole.type, Float)
    return is_sum and isinstance(part, Binary) and part.op == "*"


class VectorValues(Turn):
    """Only the `live` lanes compute a value in the source, so the others must do no harm."""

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
        """Idle lanes wrap around, shift by 0, and divide by 1."""
        lane = expr.type
        assert isinstance(lane, Int)
        parts = [self.value(converted(part, lane), group, live) for part in operands(expr)]
        kind = own = self.vector(lane)
        if live and expr.op in ("/", "%", "<<", ">>") and may_fail(expr):
            parts[1] = self.blend(live.mask, parts[1], self.splat(int(expr.op in "/%"), lane))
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
