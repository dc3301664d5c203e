"""Running a tree in a `World`. It shares no logic with the emitter."""

from __future__ import annotations

import operator
import struct
from collections.abc import Mapping

from polyloop.languages.llvm.readback.printed import Machine
from polyloop.languages.llvm.readback.world import Trace, bits_of, quotient, signed, unsigned
from polyloop.languages.llvm.text.binding import Foreign, Fused, Length
from polyloop.languages.llvm.text.layout import Layout, size_of, spelling_of
from polyloop.languages.llvm.text.ops import Operand
from polyloop.languages.llvm.text.spans import APART
from polyloop.tree import program as tree
from polyloop.tree.expr import (
    COMPARISONS,
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
    Member,
    Select,
    SizeOf,
    Symbol,
    Unary,
    Var,
    Verbatim,
)
from polyloop.tree.types import BOOL, ArrayOf, Float, Int, Pointer, Type

_EXACT = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient,
    "%": lambda left, right: left - right * quotient(left, right),
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
}  # fmt: skip
_WORD = 8


def spelt(kind: Type) -> str:
    return "ptr" if isinstance(kind, ArrayOf) else spelling_of(kind)


class Values:
    """The values of expressions, as unsigned numbers. A variable is in `scalars`, or else in
    memory at its place in `addresses`. `waiting` has the sides of choices that are still to take.
    """

    def __init__(self, trace: Trace, layout: Layout, pins: Mapping[str, Expr]) -> None:
        self.trace, self.world, self._layout, self._pins = trace, trace.world, layout, pins
        self.scalars: dict[Symbol, int] = {}
        self.addresses: dict[Symbol, int] = {}
        self.waiting: set[tuple[int, bool]] = set()

    def assign(self, target: Expr, source: Expr) -> None:
        self.put(target, self.converted(source, target.type))

    def put(self, target: Expr, value: int) -> None:
        if isinstance(target, Var) and target.symbol not in self.addresses:
            self.scalars[target.symbol] = value
        else:
            self.trace.store(spelt(target.type), self._address(target), value)

    def of(self, expr: Expr) -> int:
        kind = spelt(expr.type)
        return unsigned(self._of(expr, kind), bits_of(kind))

    def _of(self, expr: Expr, kind: str) -> int:
        match expr:
            case Const(value, Float(bits)):
                [rounded] = struct.unpack("f", struct.pack("f", value)) if bits == 32 else [value]
                return self.world.value(kind, struct.pack(">d", rounded))
            case Const(value):
                return bool(value) if expr.type == BOOL else int(value)
            case Verbatim(text):
                return self.converted(self._pins[text], expr.type)
            case Var(symbol) if symbol not in self.addresses:
                return self.scalars.get(symbol, self.world.value(kind, "undef"))
            case Length(start, _, offset, element_bytes=size):
                end = self.trace.load("ptr", unsigned(self._address(start) + offset, 64))
                return quotient(signed(end - self.of(start), 64), size)
            case Var() | Index() | Member() if not isinstance(expr.type, ArrayOf):
                return self.trace.load(kind, self._address(expr))
            case Var() | Index() | Member():
                return self._address(expr)
            case AddressOf(place):
                return self._address(place)
            case SizeOf(place):
                return self._bytes(place.type)
            case Cast(operand):
                return self._cast(operand, expr.type)
            case Unary("!"):
                return self.holds(expr)
            case Binary(op) if op in COMPARISONS or op in ("&&", "||"):
                return self.holds(expr)
            case Unary(op, operand, Float()):
                return self.world.value(kind, op, flags_of(expr), self.of(operand))
            case Unary("-", operand, Int() as integer):
                return self._arithmetic("-", integer, 0, self.of(operand), expr.wraps)
            case Unary("~", operand):
                return ~self.of(operand)
            case Binary():
                return self._binary(expr, kind)
            case Select(test, then, otherwise):
                wishes = (side for side in (True, False) if (id(expr), side) in self.waiting)
                side = self.holds(test, next(wishes, None))
                self.waiting.discard((id(expr), side))
                return self.converted(then if side else otherwise, expr.type)
            case Call():
                return self._call(expr, kind)
        raise ValueError(f"{expr} has no value")

    def converted(self, expr: Expr, to: Type) -> int:
        return self.of(expr if expr.type == to else Cast(expr, to))

    def _number(self, expr: Expr) -> int:
        value = self.of(expr)
        return expr.type.wrap(value) if isinstance(expr.type, Int) else value

    def _cast(self, operand: Expr, to: Type) -> int:
        source = operand.type
        if to == BOOL:
            return self.holds(operand)
        if source == to or not (isinstance(source, Float) or isinstance(to, Float)):
            return self._number(operand)
        is_signed = any(isinstance(kind, Int) and kind.signed for kind in (source, to))
        return self.world.value(spelt(to), "convert", spelt(source), is_signed, self.of(operand))

    def holds(self, expr: Expr, wish: bool | None = None) -> bool:
        """Whether it is not zero. Comparisons that are still open go as `wish` needs."""
        match expr:
            case Const(value):
                return bool(value)
            case Verbatim(text):
                return self.holds(self._pins[text], wish)
            case Call(tree.PAYS | tree.LIKELY, (test,)):
                return self.holds(test, wish)
            case Cast(operand) if expr.type == BOOL:
                return self.holds(operand, wish)
            case Unary("!", operand):
                return not self.holds(operand, None if wish is None else not wish)
            case Binary("&&" | "||" as op, left, right):
                settles = op == "||"
                # Where either side can settle it, the left one does so only at times.
                is_left = wish != settles or self.world.random.random() < 0.3
                if self.holds(left, wish if is_left else not settles) == settles:
                    return settles
                return self.holds(right, wish)
            case Binary(op, left, right) if op in COMPARISONS:
                return self._compared(op, left.type, self.of(left), self.of(right), wish)
            case _ if expr.type == BOOL:
                return bool(self.of(expr))
        return self._compared("!=", expr.type, self.of(expr), self.of(Const(0, expr.type)), wish)

    def _compared(self, op: str, kind: Type, left: int, right: int, wish: bool | None) -> bool:
        order = "s" if isinstance(kind, Int) and kind.signed else "u"
        view = spelt(kind) if isinstance(kind, Float) else f"{order}{bits_of(spelt(kind))}"
        return self.world.holds(op, view, left, right, wish)

    def _binary(self, expr: Binary, kind: str) -> int:
        match expr:
            case Fused("+", addend, Binary("*", left, right)):
                operands = map(self.of, (left, right, addend))
                return self.world.value(kind, "fused", flags_of(expr), *operands)
            case Binary(op, left, right, Pointer(target)):
                step = self._number(right) * self._bytes(target)
                return self.of(left) + (step if op == "+" else -step)
            case Binary("min" | "max" as op, left, right):
                first, second = self.of(left), self.of(right)
                wins = self._compared("<" if op == "min" else ">", left.type, first, second, None)
                return first if wins else second
        first, second = self.of(expr.left), self.converted(expr.right, expr.type)
        if isinstance(expr.type, Int):
            return self._arithmetic(expr.op, expr.type, first, second, expr.wraps)
        return self.world.value(kind, expr.op, flags_of(expr), first, second)

    def _arithmetic(self, op: str, kind: Int, left: int, right: int, wraps: bool) -> int:
        noted = self.trace.exact if kind.signed and not wraps else self.trace.wrapping
        noted.add((op, kind.bits, left, right))
        if op in ("<<", ">>"):
            shift = operator.lshift if op == "<<" else operator.rshift
            return int(shift(kind.wrap(left), right % kind.bits))
        return int(_EXACT[op](kind.wrap(left), kind.wrap(right)))

    def _call(self, call: Call, kind: str) -> int:
        match call:
            case Foreign(template=template, holes=holes):
                machine = Machine(self.trace, self._layout)
                if template.opcode == "copy":
                    return machine.operand(Operand(template.type, template.text))
                pairs = zip(holes, call.arguments, strict=True)
                machine.values = {hole: self.of(value) for hole, value in pairs if hole[0] == "%"}
                self.world.pure |= {template.callee} if call.pure and template.callee else set()
                return machine.result(template)
            case Call(tree.PAYS | tree.LIKELY):
                return self.holds(call)
            case Call(tree.ADD_SPAN, (spans, count, *parts)):
                start = self.of(spans) + self._number(count) * _WORD * len(parts)
                for at, part in enumerate(parts):
                    address = unsigned(start + at * _WORD, 64)
                    self.trace.store("i64", address, unsigned(self._number(part), 64))
                self.assign(count, Binary("+", count, Const(1, count.type), count.type, True))
                return 0
        name = APART if call.name == tree.APART else call.name.removeprefix("__builtin_")
        return self.trace.call(kind, name, *map(self.of, call.arguments))

    def _address(self, place: Expr) -> int:
        match place:
            case Var(symbol):
                return self.addresses[symbol]
            case Member(base, _, offset):
                return unsigned(self._address(base) + offset, 64)
            case Index(base, index) if isinstance(base.type, Pointer | ArrayOf):
                row = base.type.target if isinstance(base.type, Pointer) else base.type.element
                return unsigned(self.of(base) + self._number(index) * self._bytes(row), 64)
        raise ValueError(f"{place} has no address")

    def _bytes(self, kind: Type) -> int:
        if isinstance(kind, ArrayOf) and kind.extent is not None:
            return self._number(kind.extent) * self._bytes(kind.element)
        return size_of(kind)


def flags_of(expr: Expr) -> frozenset[str]:
    return frozenset(getattr(expr, "flags", ()))
