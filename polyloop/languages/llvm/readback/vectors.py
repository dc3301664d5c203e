"""Running a tree that has vectors.

A vector stands for itself, as a floating-point number does: two are equal if the same operations
made them of the same operands. The addresses of their rows are exact.
"""

from __future__ import annotations

from dataclasses import replace

from polyloop.languages.llvm.readback.meant import Values, flags_of, spelt
from polyloop.languages.llvm.text.binding import FAST_MATH, Foreign
from polyloop.tree.expr import (
    COMPARISONS,
    Binary,
    Cast,
    Const,
    Expr,
    Fence,
    OnLanes,
    Symbol,
    Unary,
    Var,
)
from polyloop.tree.types import INT, Int, Type, scalar_bytes
from polyloop.tree.vectors import Mask, Vector, in_lane, lane_of


class VectorValues(Values):
    def put(self, target: Expr, value: int) -> None:
        match target:
            case OnLanes("row", (cell,)):
                self.trace.store(spelt(target.type), self._address(cell), value)
            case OnLanes("lane", (vector, at)):
                parts = self.of(vector), value, self.of(at)
                self.put(vector, self.world.value(spelt(vector.type), "insert", *parts))
            case _:
                super().put(target, value)

    def holds(self, expr: Expr, wish: bool | None = None) -> bool:
        if isinstance(expr, OnLanes) and expr.op == "any":
            [mask] = expr.arguments
            return self.world.holds("!=", f"{_count(mask.type)}", self.of(mask), 0, wish)
        return super().holds(expr, wish)

    def _of(self, expr: Expr, kind: str) -> int:
        value, lane = self.world.value, lane_of(expr.type)
        match expr:
            case OnLanes("row", (cell,)):
                return self.trace.load(kind, self._address(cell))
            case Fence(cell):
                return self.trace.call(kind, "volatile load", self._address(cell))
            case OnLanes("whole", (vector,)):
                return self.of(vector)
            case OnLanes("each", (one,)):
                lanes = (Const(at, INT) for at in range(_count(expr.type)))
                return self._gathered(kind, [in_lane(one, at) for at in lanes])
            case OnLanes(op, arguments):
                return value(kind, op, *map(self.of, arguments))
            case _ if not isinstance(expr.type, Vector):
                pass
            case Binary(op, left, right) if op in COMPARISONS:
                view = _view(lane_of(left.type), op not in ("==", "!="))
                return value(kind, op, view, self.of(left), self.of(right))
            case Binary(op, left, right) if isinstance(lane, Int):
                return self._on_integers(expr, op, self.of(left), self.of(right))
            case Unary(op, operand) if isinstance(lane, Int):
                ones = 1 if isinstance(expr.type, Mask) else (1 << lane.bits) - 1
                first = value(kind, "splat", 0 if op == "-" else ones)
                return self._on_integers(expr, "-" if op == "-" else "^", first, self.of(operand))
            case Unary(op, operand):
                return value(kind, op, flags_of(expr), self.of(operand))
            case Cast(operand) if type(lane) is not type(source := lane_of(operand.type)):
                is_signed = any(isinstance(own, Int) and own.signed for own in (lane, source))
                return value(kind, "convert", spelt(operand.type), is_signed, self.of(operand))
            case Cast(operand) if scalar_bytes(lane) != scalar_bytes(
                source := lane_of(operand.type)
            ):
                extends = isinstance(source, Int) and scalar_bytes(lane) > scalar_bytes(source)
                is_signed = extends and _view(source, True) == "s"
                return value(kind, "convert", spelt(operand.type), is_signed, self.of(operand))
            case Foreign():
                return self._called(expr, kind)
        return super()._of(expr, kind)

    def _on_integers(self, expr: Binary | Unary, op: str, left: int, right: int) -> int:
        kind, lane = spelt(expr.type), lane_of(expr.type)
        is_exact = isinstance(lane, Int) and lane.signed and not expr.wraps
        (self.trace.exact if is_exact else self.trace.wrapping).add((op, kind, left, right))
        return self.world.value(kind, op, _view(lane, op in ("/", "%", ">>")), left, right)

    def _gathered(self, kind: str, lanes: list[Expr]) -> int:
        vector = self.world.value(kind, "undef")
        for at, lane in enumerate(lanes):
            vector = self.world.value(kind, "insert", vector, self.of(lane), at)
        return vector

    def _called(self, call: Foreign, kind: str) -> int:
        """The library's root may set `errno`, so it must be called if any lane has failed."""
        given, lane = Symbol("given", call.type), lane_of(call.type)
        self.scalars[given] = self.of(call.arguments[0])
        name = "fabs" if "abs" in call.name else "sqrt"
        flags = FAST_MATH.intersection(call.template.text.split())
        result = self.world.value(kind, name, flags, self.scalars[given])
        if name == "fabs" or call.template.calls("llvm."):
            return result
        count = _count(call.type)
        failed = self.world.value(f"<{count} x i1>", "!=", "", result, result)
        if not self.world.holds("!=", f"{count}", failed, 0, None):
            return result
        lanes = (OnLanes("lane", (Var(given), Const(at, INT)), lane) for at in range(count))
        return self._gathered(kind, [replace(call, arguments=(one,), type=lane) for one in lanes])


def _count(kind: Type) -> int:
    return scalar_bytes(kind) // scalar_bytes(lane_of(kind))


def _view(lane: Type, has_sign: bool) -> str:
    """How an operation whose result may depend on the sign takes its operands."""
    if isinstance(lane, Int) and has_sign:
        return "s" if lane.signed else "u"
    return ""
