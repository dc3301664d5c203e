"""Proving that a cell of memory holds a given value at a given point."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from polyloop.languages.llvm.read.polynomials import Polynomials, Value
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import size_of
from polyloop.languages.llvm.text.ops import Access

_MOST_BLOCKS = 100


@dataclass(frozen=True)
class Cell:
    base: str
    address: Value
    type: str


class Contents:
    def __init__(self, source: Source, routine: Routine) -> None:
        self._routine, self._layout, self._effects = routine, source.layout, source.effects
        self.polynomials = Polynomials(routine, source.layout)
        self._parameters = {p.name for p in routine.parameters}
        self._exclusive = {p.name for p in routine.parameters if "noalias" in p.attributes}
        self._objects = {i.result for i in routine.instructions() if i.opcode == "alloca"}
        self._objects |= {name for name, known in source.module.globals.items() if known.distinct}

    def cell(self, memory: Access) -> Cell:
        base = self.polynomials.addresses.of(memory.address).base
        return Cell(base, self.polynomials.of(memory.address), memory.type)

    def is_access_to(self, instruction: Instruction, cell: Cell) -> bool:
        if (memory := instruction.plain) is None or memory.type != cell.type:
            return False
        return self._distance(self.cell(memory), cell) == 0

    def may_touch(self, instruction: Instruction, cell: Cell) -> bool:
        if (memory := instruction.plain) is None:
            passive = instruction.opcode in ("debug", "br", "switch")
            return not passive and not self._effects.is_pure(instruction)
        other = self.cell(memory)
        if (distance := self._distance(other, cell)) is not None:
            before, size = (size_of(self._layout.type(c.type)) for c in (other, cell))
            return -before < distance < size or not (before and size)
        return not self._are_apart(other.base, cell.base)

    def _may_change(self, instruction: Instruction, cell: Cell) -> bool:
        only_reads = instruction.is_plain_load or self._effects.only_reads(instruction)
        return not only_reads and self.may_touch(instruction, cell)

    def stays_loaded(self, load: Instruction, passed: Iterable[Instruction]) -> bool:
        """Whether this is a plain load that would give the same after the `passed` instructions."""
        if (memory := load.plain) is None or memory.value:
            return False
        cell = self.cell(memory)
        return not any(self._may_change(instruction, cell) for instruction in passed)

    def _distance(self, first: Cell, second: Cell) -> int | None:
        return self.polynomials.canonical(first.address - second.address).number

    def _are_apart(self, first: str, second: str) -> bool:
        pair = {first, second}
        known = self._objects | self._parameters if pair & self._exclusive else self._objects
        return len(pair) == 2 and pair <= known

    def holds(self, cell: Cell, value: str, block: str, index: int) -> bool:
        """Whether, on every path to that instruction, `value` was last loaded from `cell` or
        stored to it. Going back over an edge rewrites both by the edge's phis.
        """
        routine, pending, seen = self._routine, [(cell, value, block, index)], set()
        while pending:
            if (state := pending.pop()) in seen:
                continue
            seen.add(state)
            cell, value, block, index = state
            verdict = self._look_back(cell, value, routine.blocks[block].instructions[:index])
            if verdict:
                continue
            if verdict is False or block == routine.graph.entry or len(seen) > _MOST_BLOCKS:
                return False
            for source in routine.graph.predecessors(block):
                inputs = {p.result: p.incoming[source] for p in routine.blocks[block].phis}
                moved = {
                    v: self.polynomials.of(inputs[v]) for v in cell.address.atoms & set(inputs)
                }
                earlier = replace(cell, address=cell.address.at(moved))
                end = len(routine.blocks[source].instructions)
                pending.append((earlier, inputs.get(value, value), source, end))
        return True

    def _look_back(self, cell: Cell, value: str, code: tuple[Instruction, ...]) -> bool | None:
        for instruction in reversed(code):
            memory = instruction.access
            stored = memory.value if memory else None
            if value in (instruction.result, stored) and self.is_access_to(instruction, cell):
                return instruction.result not in cell.address.atoms
            if instruction.result == value or instruction.result in cell.address.atoms:
                return False
            if self._may_change(instruction, cell):
                return False
        return None
