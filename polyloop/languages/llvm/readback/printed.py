"""Running instructions in a `World`."""

from __future__ import annotations

import re
import struct
from collections.abc import Hashable

from polyloop.languages.llvm.readback.world import (
    Trace,
    bits_of,
    quotient,
    signed,
    unsigned,
)
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import FAST_MATH
from polyloop.languages.llvm.text.code import Instruction
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.ops import (
    ON_LANES,
    PURE,
    Address,
    Call,
    Compare,
    Compute,
    Op,
    Operand,
    integer_value,
    real_value,
)
from polyloop.tree.types import ArrayOf

_SCALAR = re.compile(r"i\d+|ptr|float|double")
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_PREDICATES = {
    "icmp": {
        view + name: (relation, view)
        for name, relation in _RELATIONS.items()
        for view in (("",) if name in ("eq", "ne") else ("s", "u"))
    },
    "fcmp": {
        ("u" if name == "ne" else "o") + name: (relation, "")
        for name, relation in _RELATIONS.items()
    },
}
_ON_FLOATS = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/", "fneg": "-"}
_ON_INTEGERS = {
    "add": ("+", ""), "sub": ("-", ""), "mul": ("*", ""), "shl": ("<<", ""),
    "and": ("&", ""), "or": ("|", ""), "xor": ("^", ""), "ashr": (">>", "s"), "lshr": (">>", "u"),
    "sdiv": ("/", "s"), "udiv": ("/", "u"), "srem": ("%", "s"), "urem": ("%", "u"),
}  # fmt: skip


class Machine:
    """A name that is not in `values` was defined before the run."""

    def __init__(self, trace: Trace, layout: Layout) -> None:
        self.trace, self.world, self._layout = trace, trace.world, layout
        self.values: dict[str, int] = {}

    def operand(self, operand: Operand) -> int:
        kind, text = operand.type, operand.value
        if text in self.values:
            return self.values[text]
        if text[:1] != "%" and not _SCALAR.fullmatch(kind):
            return self.world.value(kind, "undef")  # Constants with parts are not told apart.
        if kind in ("float", "double") and (real := real_value(text)) is not None:
            return self.world.value(kind, struct.pack(">d", real))
        if text[:1] in "%@":
            return self.world.value(kind, text)
        number = re.sub(r"^inttoptr \(i64 (-?\d+) to ptr\)$|^null$", lambda m: m[1] or "0", text)
        if (value := integer_value(number)) is not None:
            return unsigned(value, bits_of(kind))
        return self.world.value(kind, text)

    def result(self, instruction: Instruction) -> int:
        """Do what it does, and give its value."""
        opcode, kind, op = instruction.opcode, instruction.type, instruction.op
        if memory := instruction.plain:
            address = self.operand(Operand("ptr", memory.address))
            if memory.value is None:
                return self.trace.load(memory.type, address)
            value = self.operand(Operand(memory.type, memory.value))
            self.trace.store(memory.type, address, value)
            return 0
        if opcode == "load" and op.flags == {"volatile"} and op.operands[0].type == "ptr":
            return self.trace.call(kind, "volatile load", self.operand(op.operands[0]))
        if isinstance(op, Call):
            return self._call(instruction, op)
        has_lanes = opcode in (*ON_LANES, "bitcast") or kind[0] == "<"
        is_computed = isinstance(op, Compute | Compare)
        if is_computed and has_lanes and (found := self._on_vectors(instruction)) is not None:
            return found
        if opcode in ON_LANES or not (is_computed or isinstance(op, Address)):
            fields = map(self._field, syntax.fields(instruction.text))
            if opcode in PURE:
                return self.world.value(kind, opcode, *fields)
            return self.trace.call(kind, opcode, *fields)
        if isinstance(op, Address):
            found, source = self._address(op), op.element
        else:
            found, source = self._computed(opcode, op, kind), op.operands[0].type
        if found is None:
            name = op.predicate if isinstance(op, Compare) else opcode
            values = map(self.operand, op.operands)
            return self.world.value(kind, name, op.flags, source, *values)
        return unsigned(found, bits_of(kind))

    def _call(self, call: Instruction, op: Call) -> int:
        values = [self.operand(a) for a in op.operands if a.type != "metadata"]
        flags = FAST_MATH & op.flags
        if call.calls("llvm.fmuladd."):
            return self.world.value(call.type, "fused", flags, *values)
        if call.calls("llvm.sqrt.v", "llvm.fabs.v"):
            return self.world.value(call.type, str(call.callee).split(".")[1], flags, *values)
        if 'asm "", "=v,0"(' in call.text:
            return values[0]
        if op.target[0] == "%":
            values.append(self.operand(Operand("ptr", op.target)))
        return self.trace.call(call.type, call.callee or "call", *values)

    def _on_vectors(self, instruction: Instruction) -> int | None:
        """None for an operation that the tree does not have."""
        opcode, kind, value = instruction.opcode, instruction.type, self.world.value
        words, operands = instruction.op.flags, instruction.op.operands
        source = operands[0].type
        if source[0] != "<":
            return None
        values = list(map(self.operand, operands))
        match opcode:
            case "freeze" | "bitcast" if kind == source or source.endswith(" i1>"):
                return values[0]
            case "insertelement":
                if values[2] == 0:
                    self.world.firsts[value(kind, "insert", *values)] = values[1]
                return value(kind, "insert", *values)
            case "shufflevector" if operands[2].value == "zeroinitializer":
                return value(kind, "splat", self.world.firsts.get(values[0], (values[0],)))
            case "extractelement" | "select":
                return value(kind, "blend" if opcode == "select" else "lane", *values)
            case _ if isinstance(instruction.op, Compare):
                known = _PREDICATES[opcode].get(instruction.op.predicate)
                return known and value(kind, *known, *values)
            case "sext" | "zext" | "trunc":
                return value(kind, "convert", source, opcode == "sext", *values)
            case _ if opcode in _ON_INTEGERS:
                op, view = _ON_INTEGERS[opcode]
                self.trace.exact |= {(op, kind, *values)} if "nsw" in words else set()
                return value(kind, op, view, *values)
        return self._on_floats(opcode, words, source, kind, values)

    def _on_floats(
        self, opcode: str, words: frozenset[str], source: str, kind: str, values: list[int]
    ) -> int | None:
        if opcode in ("sitofp", "uitofp", "fptosi", "fptoui", "fpext", "fptrunc"):
            return self.world.value(kind, "convert", source, "si" in opcode, *values)
        if opcode in _ON_FLOATS:
            return self.world.value(kind, _ON_FLOATS[opcode], words & FAST_MATH, *values)
        return None

    def _field(self, text: str) -> Hashable:
        """One operand of an instruction that is only carried along."""
        if " " not in text or text.startswith(("align", "fence")):
            return text
        keywords, kind, rest = syntax.split_type(text)
        value = re.sub(r"(\s+(syncscope\(.*?\)|[a-z_]+))+$", "", rest)
        return keywords, kind, value and self.operand(Operand(kind, value))

    def _address(self, op: Address) -> int | None:
        base, *indices = op.operands
        if base.type != "ptr" or not all(_SCALAR.fullmatch(index.type) for index in indices):
            return None
        address, kind = self.operand(base), self._layout.type(op.element)
        for at, index in enumerate(indices):
            if at:
                if not isinstance(kind, ArrayOf):
                    return None
                kind = kind.element
            address += signed(self.operand(index), bits_of(index.type)) * size_of(kind)
        return address

    def _computed(self, opcode: str, op: Op, kind: str) -> int | None:
        """None for an operation that the tree does not have."""
        source, words, world = op.operands[0].type, op.flags, self.world
        first, *rest = map(self.operand, op.operands)
        if opcode == "freeze":
            return first
        if not _SCALAR.fullmatch(source):
            return None
        bits = bits_of(source)
        if opcode == "select":
            return rest[0] if first else rest[1]
        if isinstance(op, Compare):
            known = _PREDICATES[opcode].get(op.predicate)
            width = f"{bits}" if opcode == "icmp" else source
            return known and world.holds(known[0], known[1] + width, first, rest[0], None)
        if opcode in ("trunc", "zext", "ptrtoint", "inttoptr"):
            return first
        if opcode == "sext":
            return signed(first, bits)
        if opcode not in _ON_INTEGERS:
            return self._on_floats(opcode, words, source, kind, [first, *rest])
        if "nsw" in words:
            self.trace.exact.add((_ON_INTEGERS[opcode][0], bits, first, rest[0]))
        return _integer(opcode, first, rest[0], bits)


def _integer(opcode: str, left: int, right: int, bits: int) -> int:
    if opcode in ("sdiv", "srem", "ashr"):
        left, right = signed(left, bits), right if opcode == "ashr" else signed(right, bits)
    match opcode:
        case "add":
            return left + right
        case "sub":
            return left - right
        case "mul":
            return left * right
        case "sdiv" | "udiv":
            return quotient(left, right)
        case "srem" | "urem":
            return left - right * quotient(left, right)
        case "shl":
            return left << right % bits
        case "ashr" | "lshr":
            return left >> right % bits
        case "and":
            return left & right
        case "or":
            return left | right
    return left ^ right
