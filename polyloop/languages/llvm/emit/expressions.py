"""Instructions that compute the tree's expressions."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.languages.llvm.emit import operators
from polyloop.languages.llvm.emit.annotations import Annotations
from polyloop.languages.llvm.emit.builder import Builder
from polyloop.languages.llvm.emit.kernels import KERNEL
from polyloop.languages.llvm.emit.regions import Region
from polyloop.languages.llvm.emit.target import lanes_of
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import (
    BLOCK_PREFIX,
    FloatBinary,
    FloatNegation,
    Foreign,
    Fused,
    Length,
)
from polyloop.languages.llvm.text.code import Instruction, branch, copy, jump
from polyloop.languages.llvm.text.layout import Layout, size_of, spelling_of, stored_as
from polyloop.languages.llvm.text.module import DECLARATIONS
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
    OnLanes,
    Select,
    SizeOf,
    Symbol,
    Unary,
    Var,
    Verbatim,
    converted,
    symbols,
    walk,
)
from polyloop.tree.types import BOOL, LONG, ArrayOf, Float, Int, Pointer, Type, pointee
from polyloop.tree.vectors import Mask, Vector, lane_of

PAYS = f"{BLOCK_PREFIX}pays"
"""The name of `or false, test`, on the sizes. With `true` there, the new code always runs."""


class ExpressionWriter:
    """A scalar is a name in `variables`, which is assigned by `copy` until SSA form is restored.
    Any other variable is at an address in `addresses`. Those in `fixed` never change.
    """

    def __init__(self, builder: Builder, region: Region, fixed: Collection[Symbol]) -> None:
        self.builder, self.annotations, site = builder, Annotations(region), region.site
        self.variables: dict[Symbol, str] = {}
        self.addresses = dict(site.addresses)
        self._module, self._fixed, self._pins = site.module, fixed, site.pins
        self._hoisted: dict[Expr, str] = {}

    def variable(self, symbol: Symbol) -> str:
        if symbol not in self.variables:
            self.variables[symbol] = self.builder.namer.fresh(f"%{symbol.name}")
            with self.builder.hoisted():
                self.builder.add(copy(self.variables[symbol], spelling_of(symbol.type), "undef"))
        return self.variables[symbol]

    def assign(self, target: Expr, source: Expr) -> None:
        kind, value = spelling_of(target.type), self.value(converted(source, target.type))
        if isinstance(target, Var) and target.symbol not in self.addresses:
            self.builder.add(copy(self.variable(target.symbol), kind, value))
        else:
            self._access(f"store {kind} {value}", target, "void")

    def typed(self, expr: Expr) -> str:
        kind = "ptr" if isinstance(expr.type, ArrayOf) else spelling_of(expr.type)
        return f"{kind} {self.value(expr)}"

    def value(self, expr: Expr) -> str:
        if expr in self._hoisted:
            return self._hoisted[expr]
        if self._is_speculable(expr) and all(s in self._fixed for s in symbols(expr)):
            with self.builder.hoisted():
                self._hoisted[expr] = self._computed(expr)
            return self._hoisted[expr]
        return self._computed(expr)

    def _is_speculable(self, expr: Expr) -> bool:
        """Whether evaluating it where the source does not can at worst give poison.

        Floating-point arithmetic can also raise an exception.
        """
        for part in walk(expr):
            match part:
                case Index() | Member() | Call() | SizeOf() | Verbatim() | Expr(type=Vector()):
                    return False
                case Var(symbol) if symbol in self.addresses:
                    return False
                case Binary(_, Expr(type=Float())) | Cast(Expr(type=Float())) | Cast(_, Float()):
                    return False
                case Binary("/" | "%", _, divisor, Int()):
                    if not isinstance(divisor, Const) or divisor.value <= 0:
                        return False
        return True

    def _computed(self, expr: Expr) -> str:
        match expr:
            case Const():
                return operators.constant(expr)
            case Verbatim(text) if text in self._pins:
                return self.value(converted(self._pins[text], expr.type))
            case Var(symbol) if symbol not in self.addresses:
                return self.variable(symbol)
            case Length(start, name, offset, kind, element_bytes=size):
                end = Member(start, name, offset, start.type)
                distance = Binary("-", Cast(end, LONG), Cast(start, LONG), LONG, wraps=True)
                return self.value(converted(Binary("/", distance, Const(size, LONG), LONG), kind))
            case Var() | Index() | Member() if isinstance(expr.type, ArrayOf):
                return self._address(expr)
            case Var() | Index() | Member():
                return self._access(f"load {spelling_of(expr.type)}", expr, spelling_of(expr.type))
            case AddressOf(place):
                return self._address(place)
            case SizeOf(place):
                return self.value(converted(_bytes(place.type), expr.type))
            case Cast(operand, kind):
                if kind == BOOL:
                    return self.condition(operand)
                return self._converted(self.value(operand), operand.type, kind)
            case Unary("!") | Binary("&&" | "||"):
                return self._converted(self.condition(expr), BOOL, expr.type)
            case Binary(op, left, right, Mask(name)) if op in COMPARISONS:
                return self._compare(expr, op, self.typed(left), self.value(right), name)
            case Binary(op) if op in COMPARISONS:
                return self._converted(self.condition(expr), BOOL, expr.type)
            case Unary():
                return self._unary(expr)
            case Binary():
                return self._binary(expr)
            case Select(test, then, otherwise, kind):
                return self._choice(test, converted(then, kind), converted(otherwise, kind))
            case Call():
                return self._call(expr)
        raise Unknown(f"LLVM IR cannot express {expr}")

    def condition(self, expr: Expr) -> str:
        """An `i1` that is true where the expression is not zero."""
        match expr:
            case Const(value):
                return "true" if value else "false"
            case Unary("!", Var(type=Int() | Pointer()) as operand):
                return self.condition(Binary("==", operand, Const(0, operand.type), BOOL))
            case Unary("!", operand):
                return self.builder.compute(f"xor i1 {self.condition(operand)}, true", "i1")
            case Binary("&&", left, right):
                return self._choice(left, Cast(right, BOOL), Const(0, BOOL))
            case Binary("||", left, right):
                return self._choice(left, Const(1, BOOL), Cast(right, BOOL))
            case Binary(op, left, right) if op in COMPARISONS:
                return self._compare(expr, op, self.typed(left), self.value(right))
            case _ if expr.type == BOOL:
                return self.value(expr)
        return self.condition(Binary("!=", expr, Const(0, expr.type), BOOL))

    def _compare(
        self, expr: Binary, op: str, typed_left: str, right: str, result: str = "i1"
    ) -> str:
        kind = lane_of(expr.left.type)
        opcode = _flagged("fcmp", expr) if isinstance(kind, Float) else "icmp"
        text = f"{opcode} {operators.predicate(op, kind)} {typed_left}, {right}"
        return self.builder.compute(text, result)

    def _converted(self, value: str, source: Type, target: Type) -> str:
        if (opcode := operators.conversion(lane_of(source), lane_of(target))) is None:
            return value
        old = "ptr" if isinstance(source, ArrayOf) else spelling_of(source)
        new = spelling_of(target)
        result = self.builder.compute(f"{opcode} {old} {value} to {new}", new)
        # The guard branches on addresses, even where the source never uses the pointer.
        return self.frozen(result, new) if opcode == "ptrtoint" else result

    def frozen(self, value: str, kind: str) -> str:
        """The value, or any fixed one in place of poison."""
        return self.builder.compute(f"freeze {kind} {value}", kind)

    def _unary(self, expr: Unary) -> str:
        if isinstance(lane_of(expr.type), Float):
            text = f"{_flagged('fneg', expr)} {self.typed(expr.operand)}"
            return self.builder.compute(text, spelling_of(expr.type))
        op, number = ("-", 0) if expr.op == "-" else ("^", -1)
        left: Expr = Const(number, BOOL if isinstance(expr.type, Mask) else lane_of(expr.type))
        left = OnLanes("splat", (left,), expr.type) if isinstance(expr.type, Vector) else left
        return self._binary(Binary(op, left, expr.operand, expr.type, expr.wraps))

    def _binary(self, expr: Binary) -> str:
        kind, compute = spelling_of(expr.type), self.builder.compute
        match expr:
            case Fused("+", addend, Binary("*", left, right)):
                operands = ", ".join(map(self.typed, (left, right, addend)))
                call = _flagged("call", expr)
                lanes = f"v{lanes_of(expr.type)}" if isinstance(expr.type, Vector) else ""
                name = f"llvm.fmuladd.{lanes}f{8 * size_of(lane_of(expr.type))}"
                return compute(f"{call} {kind} @{name}({operands})", kind)
            case Binary(op, left, right, Pointer(target)):
                step = converted(right, LONG)
                step = step if op == "+" else Unary("-", step, LONG)
                return self._address(Index(left, step, target))
            case Binary("min" | "max" as op, left, right):
                first, second = self.typed(left), self.value(right)
                test = self._compare(expr, "<" if op == "min" else ">", first, second)
                return compute(f"select i1 {test}, {first}, {kind} {second}", kind)
        opcode = _flagged(operators.arithmetic(expr.op, lane_of(expr.type), expr.wraps), expr)
        operands = f"{self.typed(expr.left)}, {self.value(converted(expr.right, expr.type))}"
        return compute(f"{opcode} {operands}", kind)

    def _choice(self, test: Expr, then: Expr, otherwise: Expr) -> str:
        builder, kind, condition = self.builder, spelling_of(then.type), self.condition(test)
        if self._is_speculable(then) and self._is_speculable(otherwise):
            text = f"select i1 {condition}, {self.typed(then)}, {self.typed(otherwise)}"
            return builder.compute(text, kind)
        result = builder.namer.fresh()
        self.either(
            condition,
            lambda: builder.add(copy(result, kind, self.value(then))),
            lambda: builder.add(copy(result, kind, self.value(otherwise))),
        )
        return result

    def either(self, test: str, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
        """Write two alternatives, and go on where they join."""
        first, second, join = map(self.builder.label, ("then", "else", "join"))
        self.builder.end(branch(test, first, second), first)
        then()
        self.builder.end(jump(join), second)
        otherwise()
        self.builder.fall_into(join)

    def _call(self, call: Call) -> str:
        compute = self.builder.compute
        match call:
            case Foreign(template=template) if template.opcode == "copy":
                return template.text
            case Foreign(template=template, holes=holes):
                pairs = zip(holes, call.arguments, strict=True)
                names = {hole: self.value(argument) for hole, argument in pairs if hole[0] == "%"}
                location = template.attachment("!dbg")
                new = replace(
                    template,
                    result=template.result and self.builder.namer.fresh(template.result),
                    text=syntax.renamed(template.text, names),
                    attachments=(location,) if location else (),
                )
                self.builder.add(new)
                return new.result or ""
            case Call(tree.PAYS, (test,)):
                text = f"or i1 false, {self.condition(test)}"
                self.builder.add(
                    Instruction(name := self.builder.namer.fresh(PAYS), "or", text, "i1")
                )
                return self._converted(name, BOOL, call.type)
            case Call(tree.LIKELY, (test,)):
                return self._converted(self.condition(test), BOOL, call.type)
            case Call(tree.ADD_SPAN, (spans, count, *parts)):
                row = f"[{len(parts)} x i64], {self.typed(spans)}, {self.typed(count)}"
                for at, part in enumerate(parts):
                    address = compute(f"getelementptr {row}, i64 {at}", "ptr")
                    compute(f"store {self.typed(converted(part, LONG))}, ptr {address}")
                self.assign(count, Binary("+", count, Const(1, count.type), count.type, wraps=True))
                return ""
            case Call(name, arguments) if name.startswith(KERNEL):
                return compute(f"call void @{name}({', '.join(map(self.typed, arguments))})")
            case Call(tree.APART, arguments):
                self._require("qsort")
                return compute(f"call i32 @{APART}({', '.join(map(self.typed, arguments))})", "i32")
            case Call(name, arguments, kind) if name.removeprefix("__builtin_") in DECLARATIONS:
                callee, result = name.removeprefix("__builtin_"), spelling_of(kind)
                self._require(callee)
                return compute(
                    f"call {result} @{callee}({', '.join(map(self.typed, arguments))})", result
                )
        raise Unknown(f"LLVM IR cannot express a new call of {call.name}")

    def _require(self, callee: str) -> None:
        if Layout(self._module).is_narrow:
            raise Unknown(f"new code needs `{callee}`, which it calls only on 64-bit targets")
        if not self._module.is_from_library(callee):
            raise Unknown(f"new code needs `{callee}`, which here may not be the library's")

    def _access(self, start: str, place: Expr, result: str) -> str:
        alignment = self.annotations.alignment(place.type)
        if start.split()[1][0] == "<" and not alignment:
            alignment = ", align 1"  # A vector's own would be more than its cells have.
        text = f"{start}, ptr {self._address(place)}{alignment}"
        return self.builder.compute(text, result, *self.annotations.alias_tags(place.type))

    def _address(self, place: Expr) -> str:
        """Without `inbounds` or `nsw`: the source's own steps to the cell, of which those spoke,
        have been regrouped.
        """
        match place:
            case Var(symbol):
                return self.addresses[symbol]
            case Member(base, _, offset):
                return self.builder.compute(
                    f"getelementptr i8, ptr {self._address(base)}, i64 {offset}", "ptr"
                )
            case Index(base, index):
                count, row = converted(index, LONG), pointee(base.type)
                while isinstance(row, ArrayOf) and not _is_constant(row):
                    count, row = Binary("*", count, _extent(row), LONG), row.element
                text = f"{stored_as(row)}, ptr {self.value(base)}, {self.typed(_modular(count))}"
                return self.builder.compute(f"getelementptr {text}", "ptr")
        raise Unknown(f"{place} has no address")


def _flagged(opcode: str, expr: Expr) -> str:
    flags = expr.flags if isinstance(expr, FloatBinary | FloatNegation) else ()
    return " ".join([opcode, *sorted(flags)])


def _modular(offset: Expr) -> Expr:
    """The offset with its 64-bit sums and products wrapping, as addresses do."""
    match offset:
        case Binary("+" | "-" | "*", left, right, Int(64)):
            return replace(offset, left=_modular(left), right=_modular(right), wraps=True)
        case Unary("-", operand, Int(64)):
            return replace(offset, operand=_modular(operand), wraps=True)
    return offset


def _is_constant(kind: Type) -> bool:
    if isinstance(kind, ArrayOf):
        return isinstance(kind.extent, Const) and _is_constant(kind.element)
    return True


def _extent(kind: ArrayOf) -> Expr:
    if kind.extent is None:
        raise Unknown("the size of an array is not known")
    return converted(kind.extent, LONG)


def _bytes(kind: Type) -> Expr:
    if isinstance(kind, ArrayOf) and not _is_constant(kind):
        return Binary("*", _extent(kind), _bytes(kind.element), LONG)
    return Const(size_of(kind), LONG)
