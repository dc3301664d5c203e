"""LLVM's types as the loop tree's, with sizes and offsets from the module's data layout."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

from polyloop.languages.handles import Handle
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.module import Module
from polyloop.tree.expr import Const
from polyloop.tree.types import (
    LONG,
    VOID,
    ArrayOf,
    Field,
    Float,
    Int,
    Other,
    Pointer,
    Record,
    Type,
    integer,
    scalar_bytes,
)

BYTE = integer(8)
_SCALARS: dict[str, Type] = {
    **{f"i{bits}": integer(bits) for bits in (1, 8, 16, 32, 64, 128)},
    "float": Float(32, "float"),
    "double": Float(64, "double"),
    "void": VOID,
}
# Byte order, mangling, stack and vectors; 64-bit pointers and offsets; other address spaces.
_ORDINARY = re.compile(
    r"[eE]|m:\w|[Ssnva][\d:]*|F[in]\d+|[AP]0|G\d+|p0?:64:\d+(:\d+(:64)?)?|ni:.*|p[a-z]*[1-9].*"
)
_NARROW = re.compile(r"p0?:32:32(:\d+(:32)?)?")
_BIT_IN_MEMORY = re.compile(r"\b(load|store|alloca|getelementptr|type|global|constant)\b.*\bi1\b")
_WIDE_TARGET = re.compile(
    r"(x86_64|amd64|aarch64|arm64e?|riscv64|powerpc64(le)?|s390x|loongarch64)(-(?!.*32$).*)?"
)


class Layout:
    """Integers come out signed, and pointers point to bytes. A type without a size has size 0."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.is_narrow = any(map(_NARROW.fullmatch, module.data_layout.split("-")))
        self._known = {**_SCALARS, "ptr": Pointer(BYTE, bytes=4 if self.is_narrow else 8)}

    def type(self, spelling: str) -> Type:
        if spelling not in self._known:
            self._known[spelling] = self._convert(spelling)
        return self._known[spelling]

    def _convert(self, spelling: str) -> Type:
        definition = self._module.types.get(spelling, spelling)
        if array := re.fullmatch(r"\[\s*(\d+)\s*x\s(.*)\]", definition, re.DOTALL):
            return ArrayOf(self.type(syntax.split_type(array[2])[1]), Const(int(array[1]), LONG))
        if re.match(r"opaque|target|token|metadata|label|x86_amx|<\s*vscale", definition):
            return Other(spelling, 0)
        if not (struct := re.fullmatch(r"<?\{(.*)\}>?", definition, re.DOTALL)):
            return Other(spelling, self._measure(spelling, 0)[0])
        members = [self.type(syntax.split_type(part)[1]) for part in syntax.fields(struct[1])]
        if not all(map(is_sized, members)):
            return Other(spelling, 0)
        size, offsets = self._measure(spelling, len(members))
        fields = (Field(f"f{n}", kind, offsets[n]) for n, kind in enumerate(members))
        return Record(spelling, size, tuple(fields))

    def _measure(self, spelling: str, members: int) -> tuple[int, list[int]]:
        import llvmlite.binding as llvm

        definitions = [f"{name} = type {body}" for name, body in self._module.types.items()]
        text = "\n".join([*definitions, f"@probe = external global {spelling}"])
        probe = llvm.parse_assembly(text, llvm.create_context())
        kind = probe.get_global_variable("probe").global_value_type
        # A target remembers layouts by the types' addresses, which a later context may use again.
        target = self._target()
        offsets = [target.get_element_offset(kind, index) for index in range(members)]
        return target.get_abi_size(kind), offsets

    def _target(self) -> Any:
        """A module without a data layout gets that of the machine it is compiled for: this one."""
        import llvmlite.binding as llvm

        if self._module.data_layout:
            return llvm.create_target_data(self._module.data_layout)
        llvm.initialize_native_target()
        return llvm.Target.from_default_triple().create_target_machine().target_data

    @cached_property
    def obstacle(self) -> str | None:
        """How the target differs from those that the tree's sizes and addresses describe."""
        layout, triple = self._module.data_layout, self._module.triple
        if not layout:
            is_wide = not triple or _WIDE_TARGET.fullmatch(triple)
            return None if is_wide else f"`{triple}` that has no data layout in the module"
        for part in layout.split("-"):
            if not (_ORDINARY.fullmatch(part) or _NARROW.fullmatch(part) or self._is_dense(part)):
                return f"with `{part}` in its data layout"
        return None

    def _is_dense(self, part: str) -> bool:
        """Whether this aligns a scalar so that any in memory lie side by side."""
        scalar = re.fullmatch(r"[if](\d+):(\d+)(:\d+)?", part)
        if scalar is None:
            return False
        bits, alignment = int(scalar[1]), int(scalar[2])
        if bits == 1 and not any(map(_BIT_IN_MEMORY.search, self._module.lines)):
            return True
        return alignment <= max(bits, 8) or bits.bit_count() > 1 or bits > 128


def is_sized(kind: Type) -> bool:
    match kind:
        case ArrayOf(element):
            return is_sized(element)
        case Other(size=size):
            return size > 0
    return True


def size_of(kind: Type) -> int:
    """The size of a type whose extents are all constants."""
    match kind:
        case ArrayOf(element, Const(extent)):
            return int(extent) * size_of(element)
        case Handle(size=size):
            return size
    return scalar_bytes(kind)


def stored_as(kind: Type) -> str:
    """LLVM's name for the memory that holds a value of this type."""
    return f"[{kind.size} x i8]" if isinstance(kind, Handle) else spelling_of(kind)


def spelling_of(kind: Type) -> str:
    """LLVM's name for a type whose extents are all constants."""
    match kind:
        case Int(bits):
            return f"i{bits}"
        case Float(bits):
            return {32: "float", 64: "double"}[bits]
        case Pointer():
            return "ptr"
        case ArrayOf(element, Const(extent)):
            return f"[{extent} x {stored_as(element)}]"
        case Record(name) | Other(name):
            return name
    raise ValueError(f"{kind} has no constant size")
