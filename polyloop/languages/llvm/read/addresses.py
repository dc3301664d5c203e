"""An address as a base pointer and a sum of offsets, however its `getelementptr`s are spelt."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, replace

from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.ops import Address, Compute, Operand, integer_value
from polyloop.tree.types import ArrayOf, Int, Record, Type


@dataclass(frozen=True)
class BaseAndOffset:
    """`base + offset + sum(index * stride)`, in bytes. `records` are the structs passed through.

    A constant index into an array of anything but bytes stays a term, since its stride tells
    which dimension it belongs to.
    """

    base: str
    terms: tuple[tuple[Operand, int], ...] = ()
    offset: int = 0
    records: tuple[Record, ...] = ()

    @property
    def fixed_offset(self) -> int | None:
        """The distance from the base, if no index varies."""
        if any(integer_value(index.value) is None for index, _ in self.terms):
            return None
        return self.offset + sum(int(index.value) * stride for index, stride in self.terms)


class Addresses:
    """Unless it is told which values are `folded`, it looks through all instructions."""

    def __init__(self, routine: Routine, layout: Layout, folded: Set[str] | None = None) -> None:
        self._routine, self._layout = routine, layout
        self._folded = routine.defining.keys() if folded is None else folded
        self._known: dict[str, BaseAndOffset] = {}

    def of(self, pointer: str) -> BaseAndOffset:
        """Look through the folded instructions that compute `pointer`."""
        if pointer not in self._known:
            opened = pointer in self._folded or pointer[0] != "%"
            self._known[pointer] = (opened and self.computed(pointer)) or BaseAndOffset(pointer)
        return self._known[pointer]

    def computed(self, pointer: str) -> BaseAndOffset | None:
        """The address that the instruction or constant `pointer` computes from another."""
        match self._routine.op(pointer):
            case Compute("bitcast", operands=[Operand("ptr", start)]):
                return self.of(start)
            case Address(element, operands=[Operand("ptr", start), *indices]):
                return self._indexed(self.of(start), element, indices)
        return None

    def _indexed(
        self, address: BaseAndOffset, element: str, indices: list[Operand]
    ) -> BaseAndOffset | None:
        kind: Type = ArrayOf(self._layout.type(element), None)
        for index in indices:
            index_type, number = self._layout.type(index.type), integer_value(index.value)
            if not isinstance(index_type, Int) or not 1 < index_type.bits <= 64:
                return None
            if isinstance(kind, Record) and number is not None:
                address = replace(address, offset=address.offset + kind.fields[number].offset)
                kind = kind.fields[number].type
            elif isinstance(kind, ArrayOf) and (stride := size_of(kind.element)):
                if number is not None and stride == 1:
                    address = replace(address, offset=address.offset + index_type.wrap(number))
                elif number != 0:
                    address = replace(address, terms=(*address.terms, (index, stride)))
                kind = kind.element
            else:
                return None
            if isinstance(kind, Record):
                address = replace(address, records=(*address.records, kind))
        return address
