"""Instructions for what only vectors have. Their arithmetic is written as that of numbers is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from polyloop.languages.llvm.emit.expressions import ExpressionWriter
from polyloop.languages.llvm.emit.operators import arithmetic
from polyloop.languages.llvm.emit.target import lanes_of
from polyloop.languages.llvm.text.binding import FAST_MATH, Foreign
from polyloop.languages.llvm.text.code import copy
from polyloop.languages.llvm.text.layout import spelling_of
from polyloop.tree.expr import Binary, Const, Expr, Fence, OnLanes, Symbol, Var
from polyloop.tree.types import BOOL, INT, Type
from polyloop.tree.vectors import Mask, Vector, in_lane


class VectorWriter(ExpressionWriter):
    """For a tree that has been `fitted` to its target."""

    def assign(self, target: Expr, source: Expr) -> None:
        match target:
            case OnLanes("row", (cell,)):
                self._access(f"store {self.typed(source)}", cell, "void")
            case OnLanes("lane", (vector, at)):
                parts = ", ".join(map(self.typed, (vector, source, at)))
                self.assign(vector, self._held(f"insertelement {parts}", vector.type))
            case _:
                super().assign(target, source)

    def _computed(self, expr: Expr) -> str:
        match expr:
            case Fence(cell, kind):
                return self._access(f"load volatile {spelling_of(kind)}", cell, spelling_of(kind))
            case Foreign(_, (_, *_), Vector()):
                return self._on_each_lane(expr)
            case Binary("&" | "|" as op, first, second, Mask(name)):
                # The second may be poison in the lanes that the first decides.
                start = f"{arithmetic(op, BOOL, False)} {self.typed(first)}"
                decided = self.frozen(self.value(second), name)
                return self.builder.compute(f"{start}, {decided}", name)
            case OnLanes():
                return self._on_lanes(expr, spelling_of(expr.type))
        return super()._computed(expr)

    def _on_lanes(self, expr: OnLanes, kind: str) -> str:
        compute = self.builder.compute
        match expr.op, expr.arguments:
            case "row", (cell,):
                return self._access(f"load {kind}", cell, kind)
            case "lane" | "blend" as op, parts:
                opcode = "select" if op == "blend" else "extractelement"
                return compute(f"{opcode} {', '.join(map(self.typed, parts))}", kind)
            case "whole", (value,):
                # An empty instruction, through which the optimiser cannot see.
                text = f'call {kind} asm "", "=v,0"({self.typed(value)})'
                return compute(f"{text} nounwind readnone willreturn", kind)
            case "splat", (value,):
                first = compute(f"insertelement {kind} poison, {self.typed(value)}, i32 0", kind)
                order = f"<{lanes_of(expr.type)} x i32> zeroinitializer"
                return compute(f"shufflevector {kind} {first}, {kind} poison, {order}", kind)
            case "each", (value,):
                return self._gathered(expr.type, partial(in_lane, value))
            case "any", (mask,):
                test = self._any(self.typed(mask), lanes_of(mask.type))
                return compute(f"zext i1 {test} to {kind}", kind)
        raise ValueError(f"{expr} has no value")

    def _gathered(self, vector: Type, one: Callable[[Expr], Expr]) -> str:
        kind, result = spelling_of(vector), "poison"
        for at in range(lanes_of(vector)):
            value = self.typed(one(Const(at, INT)))
            result = self.builder.compute(f"insertelement {kind} {result}, {value}, i32 {at}", kind)
        return result

    def _any(self, mask: str, lanes: int) -> str:
        bits = self.builder.compute(f"bitcast {mask} to i{lanes}", f"i{lanes}")
        return self.builder.compute(f"icmp ne i{lanes} {bits}, 0", "i1")

    def _held(self, text: str, kind: Type) -> Var:
        """A variable with the result of this instruction."""
        symbol = Symbol("held", kind)
        self.variables[symbol] = self.builder.compute(text, spelling_of(kind))
        return Var(symbol)

    def _on_each_lane(self, call: Foreign) -> str:
        """A magnitude, or a root. If one is no number, the library takes them all, for `errno`."""
        vector, builder = call.type, self.builder
        assert isinstance(vector, Vector)
        kind, lanes, name = vector.name, lanes_of(vector), "fabs" if "abs" in call.name else "sqrt"
        given = self._held(f"freeze {self.typed(call.arguments[0])}", vector)
        flags = sorted(FAST_MATH.intersection(call.template.text.split()))
        start = " ".join(["call", *flags, kind, f"@llvm.{name}.v{lanes}f{vector.lane.bits}"])
        all_at_once = builder.compute(f"{start}({self.typed(given)})", kind)
        if name == "fabs" or call.template.calls("llvm."):
            return all_at_once

        def called(at: Expr) -> Expr:
            return replace(
                call, arguments=(OnLanes("lane", (given, at), vector.lane),), type=vector.lane
            )

        mask, result = f"<{lanes} x i1>", builder.namer.fresh()
        failed = builder.compute(f"fcmp une {kind} {all_at_once}, {all_at_once}", mask)
        self.either(
            self._any(f"{mask} {failed}", lanes),
            lambda: builder.add(copy(result, kind, self._gathered(vector, called))),
            lambda: builder.add(copy(result, kind, all_at_once)),
        )
        return result
