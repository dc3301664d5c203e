"""Fortran's assumed-shape and pointer arrays, whose strides are in their descriptors.

    a + (i - 1) * a.stride1 + (j - 1) * a.stride2    ->    a[(i - 1) + (j - 1) * a.size1]

No two elements of an array overlap, so the dependences are the same whatever its strides. The
addresses are the same only if it is contiguous, which the guard tests.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from polyloop.languages.llvm.graph.ssa import without_dead_code
from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.text.binding import FIXED_PREFIX, SHAPE_PREFIX
from polyloop.languages.llvm.text.code import Code, Instruction, Namer, Routine
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.ops import Access, Address, Compute

_FIRST_EXTENT, _FIRST_STRIDE, _DIMENSION = 32, 40, 24


@dataclass(frozen=True)
class Contiguous:
    """The descriptor at `base + offset` has the strides of a whole array, in `rank` dimensions."""

    base: str
    offset: int
    rank: int
    element_bytes: int

    def extent(self, dimension: int) -> int:
        return self.offset + _FIRST_EXTENT + _DIMENSION * dimension

    def stride(self, dimension: int) -> int:
        return self.offset + _FIRST_STRIDE + _DIMENSION * dimension


def as_contiguous(routine: Routine, layout: Layout) -> tuple[Routine, dict[str, list[Contiguous]]]:
    """The routine to model, and what each block of it assumes. Only values inside blocks differ."""
    rewriter, blocks = _Rewriter(routine, layout), dict(routine.blocks)
    assumed: dict[str, list[Contiguous]] = {}
    for name in routine.graph.innermost:
        code: list[Instruction] = []
        for instruction in blocks[name].instructions:
            found = rewriter.rewritten(instruction, name)
            code += found[1] if found else [instruction]
            if found:
                assumed.setdefault(name, []).append(found[0])
        blocks[name] = replace(blocks[name], instructions=tuple(code))
    return without_dead_code(routine.with_blocks(blocks)), assumed


def loaded_from(routine: Routine, addresses: Addresses, value: str) -> tuple[str, int] | None:
    """The base and the fixed offset of the cell, which for an absent argument is not there."""
    if not (isinstance(load := routine.op(value), Access) and load.plain):
        return None
    match routine.op(load.address):
        case Compute("select", [_, given, _]) if value.startswith((FIXED_PREFIX, SHAPE_PREFIX)):
            at = addresses.of(given)
        case _:
            at = addresses.of(load.address)
    return None if at.fixed_offset is None else (at.base, at.fixed_offset)


class _Rewriter:
    def __init__(self, routine: Routine, layout: Layout) -> None:
        self._routine, self._layout, self._namer = routine, layout, Namer(routine)
        self._addresses = Addresses(routine, layout)
        fixed = (v for v in routine.defining if v.startswith((FIXED_PREFIX, SHAPE_PREFIX)))
        self._fixed = {value: loaded_from(routine, self._addresses, value) for value in fixed}
        accesses = filter(None, (instruction.access for instruction in routine.instructions()))
        self._sizes = {memory.address: size_of(layout.type(memory.type)) for memory in accesses}

    def rewritten(
        self, address: Instruction, block: str
    ) -> tuple[Contiguous, list[Instruction]] | None:
        size = self._sizes.get(address.result or "")
        if not (size and isinstance(op := address.op, Address)) or op.element != "i8" or op.flags:
            return None
        data, offset = op.operands
        if not (slot := self._slot(data.value, block)):
            return None
        indices = {}
        whole = Contiguous(*slot, 0, size)
        for factors in self._terms(offset.value, block):
            stride = self._slot(factors[-1], block) if len(factors) < 3 else None
            if stride is None or stride[0] != whole.base:
                return None
            dimension, rest = divmod(stride[1] - whole.stride(0), _DIMENSION)
            if rest or not 0 <= dimension < 15 or dimension in indices:
                return None
            indices[dimension] = factors[0] if factors[1:] else "1"
        whole, code = replace(whole, rank=max(indices) + 1), Code(self._namer, address)

        index = indices[whole.rank - 1]
        for dimension in reversed(range(whole.rank - 1)):
            cell = whole.base, whole.extent(dimension)
            extent = next(
                (v for v, at in self._fixed.items() if at == cell and self._holds_in(v, block)),
                None,
            )
            field = code.add(f"getelementptr i8, ptr {cell[0]}, i64 {cell[1]}")
            index = code.add(f"mul nsw i64 {index}, {extent or code.add(f'load i64, ptr {field}')}")
            if dimension in indices:
                index = code.add(f"add nsw i64 {indices[dimension]}, {index}")
        text = f"getelementptr [{size} x i8], {data}, i64 {index}"
        return whole, [*code.instructions, replace(address, text=text)]

    def _slot(self, value: str, block: str) -> tuple[str, int] | None:
        """The fixed place in an argument or a global that holds the value in this block."""
        if not self._holds_in(value, block):
            return None
        at = loaded_from(self._routine, self._addresses, value)
        return None if at is None or at[0] in self._routine.homes else at

    def _holds_in(self, value: str, block: str) -> bool:
        """Whether a loaded value is still in its cell there."""
        graph, home = self._routine.graph, self._routine.homes.get(value, "")
        starts = (start for loop in graph.innermost[block].outwards() for start in loop.entering)
        return home == block or (
            value in self._fixed and (home in starts or value.startswith(SHAPE_PREFIX))
        )

    def _terms(self, value: str, block: str) -> Iterator[list[str]]:
        match self._routine.op(value) if self._routine.homes.get(value) == block else None:
            case Compute("mul", factors):
                yield factors
            case Compute("add", terms):
                yield from (factors for term in terms for factors in self._terms(term, block))
            case _:
                yield [value]
