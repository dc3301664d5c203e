"""Making the blocks and values of a `Function`, and the operands of its instructions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from polyloop import limits
from polyloop.languages.llvm.text import ops, syntax
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import size_of
from polyloop.proof.code import Block, Function, Scope, Tags, Value, constant
from polyloop.proof.failure import NoProof
from polyloop.proof.read import metadata
from polyloop.proof.read.constants import alignment_of, literal
from polyloop.proof.read.source import Source
from polyloop.tree.types import ArrayOf, Record


@dataclass
class Call:
    """A routine that is being copied. `values` and `labels` are by its own names.

    `locals` has each allocation so far with its block, and `saves` their number at each
    `stacksave`.
    """

    routine: Routine
    scope: Scope
    values: dict[str, Value]
    after: tuple[str, Value | None] | None
    labels: dict[str, str] = field(default_factory=dict)
    slots: dict[str, Value] = field(default_factory=dict)
    block: str = ""
    locals: list[tuple[str, Value]] = field(default_factory=list)
    saves: dict[str, int] = field(default_factory=dict)


_UNDEFINED = ("undef", "poison")


class Builder:
    """`globals` has a value for each global that is named."""

    def __init__(self, source: Source, routine: Routine) -> None:
        self.source, self.module = source, source.module
        self.globals: dict[str, Value] = {}
        self._stack: list[Call] = []
        bits = 32 if source.layout.is_narrow else 64
        named = enumerate(zip(routine.parameters, source.parameter_names(routine), strict=True))
        arguments = [Value("argument", p.type, detail=at, name=name) for at, (p, name) in named]
        is_little = not self.module.data_layout.startswith("E")
        self._index, self._line = (
            f"i{bits}",
            next(filter(None, map(source.line, routine.instructions())), ""),
        )
        self.function = Function(
            routine.name, arguments, {}, bits, is_little, source.is_c, self._line
        )
        self._label = self._block()

    def _block(self) -> str:
        label = str(len(self.function.blocks))
        self.function.blocks[label] = Block()
        if len(self.function.blocks) > limits.PROOF_BLOCKS:
            raise NoProof("size", f"it has over {limits.PROOF_BLOCKS} blocks with its callees")
        return label

    def _add(
        self,
        opcode: str,
        kind: str = "void",
        operands: Sequence[Value] = (),
        detail: object = None,
        flags: frozenset[str] = frozenset(),
    ) -> Value:
        scope = self._stack[-1].scope
        if self.source.contracts:
            is_exact = opcode in ("fadd", "fsub", "fmul") and flags.isdisjoint({"contract", "fast"})
            opcode, flags = f"{opcode}-unfused" if is_exact else opcode, flags - {"contract"}
        value = Value(opcode, kind, [*operands], detail, flags, self._label, self._line, "", scope)
        self.function.blocks[self._label].values.append(value)
        return value

    def _end(self, *targets: str, test: Value | None = None) -> None:
        block = self.function.blocks[self._label]
        is_fork = len(set(targets)) > 1
        block.targets, block.test = list(dict.fromkeys(targets)), test if is_fork else None

    def _split(self) -> None:
        self._end(following := self._block())
        self._label = following

    def _alone(
        self,
        opcode: str,
        kind: str,
        operands: Sequence[Value],
        detail: object,
        flags: frozenset[str],
    ) -> Value:
        """In a block of its own, which can become an event or a loop."""
        self._split()
        value = self._add(opcode, kind, operands, detail, flags)
        self._split()
        return value

    def _slot(self, kind: str, name: str = "") -> Value:
        size = constant(self._index, self.function.bytes(kind))
        slot = self._add("allocate", "ptr", [size], "temporary")
        slot.name = name
        return slot

    def _value(self, operand: ops.Operand) -> Value:
        text, kind = operand.value, operand.type
        if text[0] == "%":
            return self._stack[-1].values[text]
        if text[0] == "@":
            name = syntax.bare(text)
            return self.globals.setdefault(name, Value("global", "ptr", detail=name, name=name))
        if text in _UNDEFINED:
            return Value("undefined", kind, detail=text)
        lanes, element = syntax.lanes(kind)
        if lanes and (parts := operand.parts):
            return Value("vector", kind, [self._value(part) for part in parts])
        if self.function.bits(element) and (bits := literal(text, element)) is not None:
            return constant(kind, bits)
        if isinstance(address := ops.constant(text), ops.Address):
            return self._address(address, kind)
        return self._unread("pure", kind, str(operand))

    def _unread(self, opcode: str, kind: str, text: str) -> Value:
        """Known only by its text, and by the values that it names."""
        values, operands = self._stack[-1].values, []

        def hole(name: re.Match[str]) -> str:
            if name[0][0] != "@" and name[0] not in values:
                return name[0]
            operands.append(self._value(ops.Operand("ptr", name[0])))
            return "_"

        words = re.sub(rf'[%@]{syntax.NAME}|"[^"]*"', hole, text)
        detail = metadata.spelt_out(self.module, words)
        return (self._alone if opcode == "event" else self._add)(
            opcode, kind, operands, detail, frozenset()
        )

    def _address(self, op: ops.Address, kind: str) -> Value:
        pointer, *indices = map(self._value, op.operands)
        inside, scales = self.source.layout.type(op.element), []
        if (
            self.source.is_c
            and isinstance(inside, Record)
            and [i.detail for i in indices[:1]] == [0]
            and indices[1:]
        ):
            self._add("span", "void", [pointer], (size_of(inside), alignment_of(inside)))
        for at, index in enumerate(indices):
            if at and isinstance(inside, Record):
                member = inside.fields[(index.operands or [index])[0].detail]
                indices[at], inside = constant(self._index, member.offset), member.type
                scales.append(1)
                continue
            if at and not isinstance(inside, ArrayOf):
                raise NoProof("unsupported", f"an address inside a {op.element}", self._line)
            inside = inside.element if at and isinstance(inside, ArrayOf) else inside
            scales.append(size_of(inside))
        return self._add("offset", kind, [pointer, *indices], tuple(scales), op.flags)

    def _tags(self, instruction: Instruction, align: int) -> Tags:
        return metadata.tags_of(self.module, instruction, align, str(id(self._stack[-1].scope)))
