"""isl's expressions as typed ones that cannot overflow.

Each operand has an interval. An operation is done in `int` if its result's interval fits, and
otherwise in `long`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

import islpy as isl

from polyloop.lower.syntax import RELATIONS, arguments
from polyloop.nest import sets
from polyloop.tree.expr import Binary, Const, Expr, Select, Unary, converted
from polyloop.tree.polynomial import Polynomial, atom
from polyloop.tree.types import INT, LONG, ULONG, Int

LinearSum = Polynomial[Expr]
"""Each of its terms has one atom."""

Interval = tuple[int, int]
_CONNECTIVES = {"and": "&&", "and_then": "&&", "or": "||", "or_else": "||"}


class TooWide(Exception):
    """A value may not fit in 64 bits."""


def fits(interval: Interval, kind: Int) -> bool:
    return kind.low <= interval[0] and interval[1] <= kind.high


def _number(value: int) -> Const:
    for kind in (INT, LONG, ULONG):
        if fits((value, value), kind):
            return Const(value, kind)
    raise TooWide


def _kind(expr: Expr) -> Int:
    assert isinstance(expr.type, Int)
    return expr.type


def as_type(expr: Expr, kind: Int) -> Expr:
    if isinstance(expr, Const) and expr.name is None:
        return Const(kind.wrap(int(expr.value)), kind)
    return converted(expr, kind)


@dataclass
class Scope:
    """What isl's names stand for at one point of the code, and the intervals that hold there."""

    names: dict[str, LinearSum] = field(default_factory=dict)
    ranges: dict[Expr, Interval] = field(default_factory=dict)
    tiles: dict[tuple[LinearSum, int], LinearSum] = field(default_factory=dict)
    """For an index and a tile's size, that index rounded down to a multiple of the size."""

    def naming(self, names: Mapping[str, LinearSum]) -> Scope:
        return Scope(self.names | dict(names), dict(self.ranges), self.tiles)

    @property
    def anywhere(self) -> Scope:
        """For bounds and tests. `tiles` holds only where a statement runs, which they decide."""
        return Scope(self.names, self.ranges)

    def atom(self, expr: Expr, interval: Interval) -> LinearSum:
        self.ranges[expr] = interval
        return atom(expr)

    def interval(self, value: LinearSum) -> Interval:
        low = high = value.constant
        for (own,), coefficient in value.terms:
            ends = [end * coefficient for end in self.ranges[own]]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def assume(self, value: LinearSum) -> None:
        """Narrow the intervals, given that `value` is not positive."""
        for (own,), coefficient in value.terms:
            room = -self.interval(value - atom(own) * coefficient)[0]
            low, high = self.ranges[own]
            if coefficient > 0:
                self.ranges[own] = low, max(low, min(high, room // coefficient))
            else:
                self.ranges[own] = min(high, max(low, -(room // -coefficient))), high

    def assume_true(self, condition: isl.AstExpr) -> None:
        op = sets.kind(condition)
        if op in ("and", "and_then"):
            for part in arguments(condition):
                self.assume_true(part)
        elif op in RELATIONS:
            left, right = (self.linear(part) for part in arguments(condition))
            if op in ("le", "lt", "eq"):
                self.assume(left - right + (op == "lt"))
            if op in ("ge", "gt", "eq"):
                self.assume(right - left + (op == "gt"))

    def _common(self, *values: LinearSum, result: Interval = (0, 0)) -> list[Expr]:
        """The values in the narrowest type that holds them and the result."""
        exprs = [self.expr(value) for value in values]
        intervals = [result, *map(self.interval, values)]
        variables = {_kind(e) for e in exprs if not isinstance(e, Const) or e.name}
        candidates = (
            [*variables] if len(variables) == 1 and min(k.bits for k in variables) >= 32 else []
        )
        candidates += [INT] if all(INT.holds(kind) for kind in variables) else []
        for kind in (*candidates, LONG, ULONG):
            if all(fits(interval, kind) for interval in intervals):
                return [as_type(expr, kind) for expr in exprs]
        raise TooWide

    def _apply(self, op: str, left: LinearSum, right: LinearSum, result: Interval) -> LinearSum:
        first, second = self._common(left, right, result=result)
        return self.atom(Binary(op, first, second, first.type, not _kind(first).signed), result)

    def expr(self, value: LinearSum) -> Expr:
        if not value.terms:
            return _number(value.constant)
        if value.constant == 0 and len(value.terms) == 1 and value.terms[0][1] == 1:
            return value.terms[0][0][0]
        parts = [LinearSum((term,)) for term in sorted(value.terms, key=lambda term: term[1] < 0)]
        if value.constant:
            first = value.constant > 0 > parts[0].terms[0][1]
            parts.insert(0 if first else len(parts), LinearSum((), value.constant))
        if len(parts) == 1:
            [((own,), coefficient)], result = value.terms, self.interval(value)
            if coefficient == -1:
                (only,) = self._common(atom(own), result=result)
                return Unary("-", only, only.type)
            return self.expr(self._apply("*", LinearSum((), coefficient), atom(own), result))
        total = parts[0]
        for part in parts[1:]:
            negative = (part.terms[0][1] if part.terms else part.constant) < 0
            operand = part * -1 if negative else part
            total = self._apply(
                "-" if negative else "+", total, operand, self.interval(total + part)
            )
        return self.expr(total)

    def compare(self, op: str, left: LinearSum, right: LinearSum) -> Expr:
        if op in ("<=", ">") and right.constant - left.constant == -1 and right.terms:
            op, right = ("<" if op == "<=" else ">="), right + 1
        elif op in (">=", "<") and right.constant - left.constant == 1 and right.terms:
            op, right = (">" if op == ">=" else "<="), right - 1
        first, second = self._common(left, right)
        return Binary(op, first, second, INT)

    def condition(self, expr: isl.AstExpr) -> Expr:
        op = sets.kind(expr)
        if op in RELATIONS:
            left, right = arguments(expr)
            return self.compare(RELATIONS[op], self.linear(left), self.linear(right))
        if op in _CONNECTIVES:
            left, right = arguments(expr)
            return Binary(_CONNECTIVES[op], self.condition(left), self.condition(right), INT)
        return self.expr(self.linear(expr))

    def extremum(self, op: str, first: LinearSum, second: LinearSum) -> LinearSum:
        pick = min if op == "min" else max
        a, b = self.interval(first), self.interval(second)
        return self._apply(op, first, second, (pick(a[0], b[0]), pick(a[1], b[1])))

    def linear(self, expr: isl.AstExpr, sign: int = 1, shift: int = 0) -> LinearSum:
        """`sign` times the value, plus `shift`; both are taken inside a minimum or maximum."""
        op = sets.kind(expr)
        if op in ("min", "max"):
            name = "min" if (op == "min") == (sign > 0) else "max"
            parts = [self.linear(part, sign, shift) for part in arguments(expr)]
            return reduce(lambda a, b: self.extremum(name, a, b), parts)
        if op == "minus":
            return self.linear(expr.op_get_arg(0), -sign, shift)
        return self._plain(expr) * sign + shift

    def _plain(self, expr: isl.AstExpr) -> LinearSum:
        if sets.kind(expr) == "int":
            return LinearSum((), int(expr.int_get_val().to_python()))
        if sets.kind(expr) == "id":
            return self.names[expr.id_get_id().get_name()]
        op, parts = sets.kind(expr), arguments(expr)
        if op in RELATIONS or op in _CONNECTIVES:
            return self.atom(self.condition(expr), (0, 1))
        if op in ("cond", "select"):
            return self._choice(
                self.condition(parts[0]), self.linear(parts[1]), self.linear(parts[2])
            )
        left, right = (self.linear(part) for part in parts)
        if op in ("add", "sub"):
            return left + right if op == "add" else left - right
        if op == "mul":
            return left * right.constant if left.terms else right * left.constant
        divisor, (low, high) = right.constant, self.interval(left)
        if not left.terms:
            quotient, rest = divmod(left.constant, divisor)
            return LinearSum((), rest if op in ("pdiv_r", "zdiv_r") else quotient)
        if (start := self.tiles.get((left, divisor))) is not None and low >= 0:
            if op in ("pdiv_r", "zdiv_r"):
                return left - start
            if not start.terms:
                return LinearSum((), start.constant // divisor)
            left = start
        if op in ("pdiv_r", "zdiv_r"):
            return self._apply("%", left, right, (0 if low >= 0 else 1 - divisor, divisor - 1))
        quotients = low // divisor, max(high // divisor, -(-high // divisor))
        if op != "fdiv_q" or low >= 0:
            return self._apply(
                "/", left, right, (quotients[0], high // divisor) if high >= 0 else quotients
            )
        if divisor & (divisor - 1) == 0:
            bits = LinearSum((), divisor.bit_length() - 1)
            return self._apply(">>", left, bits, (low // divisor, high // divisor))
        lowered = self._choice(self.compare("<", left, LinearSum()), left - (divisor - 1), left)
        return self._apply("/", lowered, right, (low // divisor, high // divisor))

    def _choice(self, test: Expr, then: LinearSum, otherwise: LinearSum) -> LinearSum:
        if (then, otherwise) == (LinearSum((), 1), LinearSum()):
            return self.atom(test, (0, 1))
        ends = (*self.interval(then), *self.interval(otherwise))
        first, second = self._common(then, otherwise)
        return self.atom(Select(test, first, second, first.type), (min(ends), max(ends)))
