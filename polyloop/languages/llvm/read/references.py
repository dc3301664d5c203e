"""Fortran's arguments, which come by address, as the values that they are.

Each is loaded once, on entry. An absent optional one is null, and is read from a spare slot.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from polyloop.languages.handles import STRIDE, Handle
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_dead_code, without_values
from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.text.binding import NAMED_PREFIX, SHAPE_PREFIX, named
from polyloop.languages.llvm.text.code import Code, Instruction, Namer, Routine, copy, jump
from polyloop.languages.llvm.text.layout import Layout, spelling_of


def with_scalars_loaded(routine: Routine, scalars: Mapping[str, str]) -> Routine:
    """`scalars` has their names. Only a call that is given one can change it."""
    promised = {p.name for p in routine.parameters if {"noalias", "captures"} <= {*p.attributes}}
    kinds = _only_loaded(routine, promised.intersection(scalars))
    entry = Loads(routine, routine.span.start + 1, NAMED_PREFIX)
    loads = {name: entry.load(name, 0, kind, scalars[name]) for name, kind in kinds.items()}

    def rewritten(instruction: Instruction) -> Iterator[Instruction]:
        memory = instruction.access
        if memory and memory.address in loads and instruction.result:
            yield copy(instruction.result, memory.type, loads[memory.address].result or "")
            return
        yield instruction
        if instruction.opcode == "call":
            given = (name for name in dict.fromkeys(instruction.uses) if name in loads)
            yield from (replace(loads[name], line=instruction.line) for name in given)

    changed = entry.with_spare(routine.rewritten(rewritten), entry.code.instructions)
    return without_dead_code(restore_ssa(changed)) if loads else routine


def _only_loaded(routine: Routine, candidates: set[str]) -> dict[str, str]:
    """The type of each one that is loaded whole, and otherwise only tested or passed on."""
    kinds: dict[str, str] = {}
    candidates -= set(routine.merged)
    for instruction in routine.instructions():
        if (memory := instruction.plain) and not memory.value and memory.address in candidates:
            if kinds.setdefault(memory.address, memory.type) != memory.type:
                candidates.remove(memory.address)
        elif instruction.opcode not in ("debug", "call", "icmp", "ptrtoint"):
            candidates -= set(instruction.uses)
    return {name: kind for name, kind in kinds.items() if name in candidates}


def with_shapes_loaded(
    routine: Routine, layout: Layout, arrays: Mapping[str, tuple[str, Handle]]
) -> Routine:
    """`arrays` has the name and type of each assumed-shape argument, whose descriptor is fixed.

    The strides stay in memory, where the guard tests them.
    """
    entry = Loads(routine, routine.span.start + 1, SHAPE_PREFIX)
    loaded: dict[tuple[str, int | None, str], str | None] = {}
    for argument, (name, kind) in arrays.items():
        loaded[argument, 0, "ptr"] = entry.load(argument, 0, "ptr", name).result
        for field in (field for field in kind.fields if not field.name.startswith(STRIDE)):
            cell = argument, field.offset, spelling_of(field.type)
            loaded[cell] = entry.load(*cell, f"{name}_{field.name}").result
    addresses, same = Addresses(routine, layout), {}
    for instruction in routine.instructions() if arrays else ():
        if (memory := instruction.plain) and instruction.result:
            address = addresses.of(memory.address)
            if value := loaded.get((address.base, address.fixed_offset, memory.type)):
                same[instruction.result] = value
    return entry.with_spare(
        without_dead_code(without_values(routine, same)), entry.code.instructions
    )


class Loads:
    """Code that loads each cell once."""

    def __init__(self, routine: Routine, line: int, prefix: str) -> None:
        self.code, self._prefix = Code(Namer(routine), replace(jump(""), line=line)), prefix
        self._spare = self.code.namer.fresh("%absent")
        self._loads: dict[tuple[str, int, str], Instruction] = {}

    def load(
        self, base: str, offset: int, kind: str, name: str, may_be_absent: bool = True
    ) -> Instruction:
        if (base, offset, kind) not in self._loads:
            address = self.code.add(f"getelementptr i8, ptr {base}, i64 {offset}")
            if may_be_absent:
                present = self.code.add(f"icmp ne ptr {base}, null")
                address = self.code.add(f"select i1 {present}, ptr {address}, ptr {self._spare}")
            result = self.code.namer.fresh(named(name, self._prefix))
            self.code.add(f"load {kind}, ptr {address}, align 1", result)
            self._loads[base, offset, kind] = self.code.instructions[-1]
        return self._loads[base, offset, kind]

    def with_spare(self, routine: Routine, code: Sequence[Instruction] = ()) -> Routine:
        """With the slot that stands in for an absent argument, and then `code`, at its start."""
        name, slot = routine.graph.entry, Instruction(self._spare, "alloca", "alloca i128", "ptr")
        slots = [slot] if any(self._spare in i.uses for i in self.code.instructions) else []
        whole = (*slots, *code, *routine.blocks[name].instructions)
        return routine.changed({name: replace(routine.blocks[name], instructions=whole)})
