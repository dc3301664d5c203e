"""The variable or the expression behind each value of a function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from polyloop.languages.handles import SIZE, Handle, Reference
from polyloop.languages.llvm.read import arithmetic, subscripts
from polyloop.languages.llvm.read.addresses import Addresses, BaseAndOffset
from polyloop.languages.llvm.read.folding import folded_values
from polyloop.languages.llvm.read.liveness import BlockLiveness, coalesce
from polyloop.languages.llvm.read.naming import Names
from polyloop.languages.llvm.read.shapes import Shapes
from polyloop.languages.llvm.read.signs import Signs, with_sign
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import Foreign, Length
from polyloop.languages.llvm.text.code import Instruction, Routine, copy
from polyloop.languages.llvm.text.layout import is_sized
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import (
    ON_LANES,
    Allocation,
    Compare,
    Compute,
    Operand,
    integer_value,
)
from polyloop.languages.llvm.text.variables import Global
from polyloop.tree.expr import Binary, Cast, Const, Expr, Index, Member, Symbol, Var, converted
from polyloop.tree.types import LONG, ULONG, ArrayOf, Int, Pointer, Record, Type, integer

_LIBRARY_NAMES = {"llvm.abs.i32": "abs", "llvm.abs.i64": "labs"} | {
    f"llvm.{name}.f{bits}": name + suffix
    for name in ("fabs", "sqrt")
    for bits, suffix in ((32, "f"), (64, ""))
}
"""The intrinsics that costs and vectors know by the C library's names."""


class Values:
    """`scalars` gives the variable of each value that is not folded, and `objects` the variable
    at each address that is a fixed stack slot, or one of the `globals` that is surely an object of
    its own. Any other global is reached as through a pointer.
    """

    def __init__(self, source: Source, routine: Routine, typical: Mapping[str, int]) -> None:
        module, layout, self._source = source.module, source.layout, source
        self.names = names = Names(source, routine)
        self._routine, self._layout, self._effects = routine, layout, source.effects
        self.folded = folded_values(source, routine)
        self.liveness = BlockLiveness(routine, self.folded)
        self.addresses = Addresses(routine, layout, self.folded)
        self._shapes = Shapes(routine, layout, self.addresses, names.pointee)
        self._signs = Signs(routine)
        self._expressions: dict[str, Expr] = {}
        self.globals = self._globals(module)
        known = ((name, _as_object(s, module.globals[name])) for name, s in self.globals.items())
        self.objects = {name: symbol for name, symbol in known if symbol} | self._slots(names)
        self.scalars = {
            p.name: Symbol(
                names.of([p.name]),
                self._parameter_type(p.name),
                "parameter",
                restrict="noalias" in p.attributes,
                typical=typical.get(p.name),
            )
            for p in routine.parameters
        }
        for group in coalesce(routine, self.liveness):
            if group[0] not in self.objects:
                merged = any(value in routine.phis for value in group)
                symbol = Symbol(
                    names.of(group), self._type(group), "local" if merged else "temporary"
                )
                self.scalars.update(dict.fromkeys(group, symbol))

    def _globals(self, module: Module) -> dict[str, Symbol]:
        found = {}
        for name in self._routine.words() if module.globals else ():
            if name not in found and (declared := module.globals.get(name)):
                kind = self._shapes.object(name, self._layout.type(declared.type))
                if isinstance(kind, ArrayOf) and kind.extent == Const(0, LONG):
                    kind = replace(kind, extent=None)
                shown = self._source.variables[syntax.bare(name)]
                found[name] = Symbol(shown, kind, "global", const=declared.constant)
        return found

    def _slots(self, names: Names) -> dict[str, Symbol]:
        found = {}
        for instruction in self._routine.instructions([self._routine.graph.entry]):
            slot, op = instruction.result, instruction.op
            if slot and isinstance(op, Allocation) and instruction.type == "ptr":
                kind, number = (
                    self._layout.type(op.type),
                    op.count and integer_value(op.count.value),
                )
                if is_sized(kind) and (op.count is None or number):
                    kind = ArrayOf(kind, Const(number, LONG)) if number else kind
                    found[slot] = Symbol(names.of([slot]), self._shapes.object(slot, kind), "local")
        return found

    def _parameter_type(self, name: str) -> Type:
        kind = self._type([name])
        is_scalar = self._source.is_fortran and self.names.is_scalar(name)
        return Reference(kind.target) if is_scalar and isinstance(kind, Pointer) else kind

    def _type(self, values: Sequence[str]) -> Type:
        kind = self._layout.type(self._routine.types[values[0]])
        match kind:
            case Int(bits):
                return integer(bits, self._signs.is_signed(values))
            case Pointer():
                return replace(kind, target=self._shapes.pointee(values[0]))
        return kind

    def operand(self, operand: Operand, kind: Type | None = None) -> Expr:
        """The operand's value, as a `kind` if that is given."""
        value = operand.value
        if isinstance(kind, Pointer):
            return self._pointer(self.addresses.of(value), kind)
        if value in self.scalars:
            expr: Expr = Var(self.scalars[value])
        elif value in self.folded:
            if value not in self._expressions:
                self._expressions[value] = self.computed(self._routine.defining[value])
            expr = self._expressions[value]
        elif operand.type == "ptr":
            expr = self._pointer(self.addresses.of(value), None)
        else:
            expr = self._constant(operand)
        return expr if kind is None else arithmetic.retyped(expr, kind)

    def local(self, value: str) -> Expr:
        return self.operand(Operand(self._routine.types[value], value))

    def _constant(self, operand: Operand) -> Expr:
        kind = self._layout.type(operand.type)
        template = copy("%constant", operand.type, operand.value)
        known = arithmetic.literal(operand.value, kind)
        return known or Foreign(operand.value, (), kind, template=template, holes=())

    def computed(self, instruction: Instruction) -> Expr:
        """What the instruction computes, or does."""
        kind, found = self._layout.type(instruction.type), None
        op, result = instruction.op, instruction.result
        if (memory := instruction.plain) and result:
            kind = self._type([result]) if isinstance(kind, Pointer) else kind
            return converted(self.place(memory.address, kind), kind)
        if result and (address := self.addresses.computed(result)):
            return self._pointer(address, None)
        if isinstance(op, Compute | Compare) and op.opcode not in (*ON_LANES, "freeze"):
            found = arithmetic.operator(op, list(map(self.operand, op.operands)), kind)
            found = _as_length(found) if "exact" in op.flags else found
        elif instruction.callee and instruction.calls("llvm."):
            args = [self.operand(o) for o in op.operands if o.type != "metadata"]
            found = arithmetic.intrinsic(instruction.callee, op.flags, args, kind)
        return found or self._foreign(instruction, self._type([result]) if result else kind)

    def _foreign(self, instruction: Instruction, kind: Type) -> Foreign:
        listed = instruction.op.operands if instruction.callee else ()
        operands = [operand for operand in listed if operand.type != "metadata"]
        types, seen = self._routine.types, {operand.value for operand in operands}
        others = (v for v in dict.fromkeys(instruction.uses) if v in types and v not in seen)
        operands += [Operand(types[value], value) for value in others]
        volatile = "volatile " if "volatile" in instruction.text.split()[:3] else ""
        name = self._source.shown(instruction.callee or "") or volatile + instruction.opcode
        name = _LIBRARY_NAMES.get(name, name)
        values, is_pure = list(map(self.operand, operands)), self._effects.is_pure(instruction)
        if self._effects.is_library_call(instruction):
            values = [with_sign(v, True) if isinstance(v.type, Int) else v for v in values]
        elif instruction.callee and not instruction.calls("llvm.") and is_pure:
            name = f"@{name}"  # The analyses know some of the library's functions by name.
        return Foreign(
            name,
            tuple(values),
            kind,
            is_pure,
            reads_only=not is_pure and self._effects.only_reads(instruction),
            errors=self._effects.errors(instruction),
            template=instruction,
            holes=tuple(operand.value for operand in operands),
        )

    def place(self, pointer: str, kind: Type) -> Expr:
        """The memory at `pointer`. Its type is `kind`, but a pointer's target may differ."""
        found = self._place(self.addresses.of(pointer), kind)
        return replace(found, type=kind) if isinstance(found, Index | Member) else found

    def cell(self, base: str, offset: int, kind: Type) -> Expr:
        return self._place(BaseAndOffset(base, (), offset), kind)

    def _place(self, address: BaseAndOffset, kind: Type) -> Expr:
        terms = [(with_sign(self.operand(index), True), stride) for index, stride in address.terms]
        base, inside = self._base(address.base), address.base in self.objects
        is_flat = self._source.is_fortran
        return subscripts.place(base, inside, terms, address.offset, kind, is_flat)

    def _base(self, base: str) -> Expr:
        if base in self.objects:
            return Var(self.objects[base])
        return self.local(base) if base[0] == "%" else self._constant(Operand("ptr", base))

    def _pointer(self, address: BaseAndOffset, kind: Pointer | None) -> Expr:
        base = self._base(address.base)
        if address == BaseAndOffset(address.base) and address.base not in self.objects:
            return converted(base, kind or base.type)
        target = kind.target if kind else base.type
        if kind is None:
            if address.base not in self.objects and isinstance(target, Pointer):
                target = target.target
            while isinstance(target, ArrayOf):
                target = target.element
        return converted(subscripts.pointer_to(self._place(address, target)), Pointer(target))


def _as_length(quotient: Expr | None) -> Expr | None:
    """`(v.end - v) / 8` is one field of a container `v`, and not a relation between addresses."""
    match quotient:
        case Binary("/", Binary("-", Cast(end), Cast(start)), Const(int(size)), Int(64)):
            end, start = (e.operand if isinstance(e, Cast) else e for e in (end, start))
            if (
                isinstance(end, Member)
                and isinstance(start, Index | Member)
                and (end.name, end.base) == (SIZE, replace(start, type=end.base.type))
                and isinstance(end.base.type, Handle)
            ):
                return Length(end.base, end.name, end.offset, ULONG, element_bytes=size)
    return quotient


def _as_object(symbol: Symbol, declared: Global) -> Symbol | None:
    """The variable, with no more of a size than is certain."""
    if not declared.distinct or (isinstance(symbol.type, Record) and _may_grow(symbol, declared)):
        return None
    if isinstance(symbol.type, ArrayOf) and not declared.sized:
        return replace(symbol, type=replace(symbol.type, extent=None))
    return symbol


def _may_grow(symbol: Symbol, declared: Global) -> bool:
    """Whether it ends in an array, which its definition elsewhere may make longer."""
    last = symbol.type
    while isinstance(last, Record) and last.fields:
        last = last.fields[-1].type
    return isinstance(last, ArrayOf) and not declared.sized
