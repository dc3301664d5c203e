"""Promoting stack slots to SSA values, as unoptimised IR needs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from polyloop.languages.llvm.graph.ssa import restore_ssa, without_values
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Instruction, Routine, copy
from polyloop.languages.llvm.text.operands import access, allocated


def promote_slots(routine: Routine) -> Routine:
    """Turn each `alloca` that is only loaded and stored whole into a variable."""
    aliases = {
        i.result: i.uses[-1]
        for i in routine.instructions()
        if i.result and re.fullmatch(rf"bitcast [^@]*\* %{syntax.NAME} to i8\*", i.text)
        if i.uses[-1] in routine.homes
    }
    routine = without_values(routine, {k: v for k, v in aliases.items() if v not in aliases})
    slots = promotable_slots(routine)
    if not slots:
        return routine
    declares = {
        i.uses[0]: i
        for i in routine.instructions()
        if i.opcode == "debug" and i.uses and re.search(r"dbg[_.]declare\(", i.text)
    }

    def promoted(instruction: Instruction) -> Iterator[Instruction]:
        memory = access(instruction)
        if instruction.result in slots:
            yield copy(instruction.result, slots[instruction.result], "undef")
        elif memory and memory.address in slots and instruction.result:
            yield copy(instruction.result, memory.type, memory.address)
        elif memory and memory.address in slots and memory.value:
            yield copy(memory.address, memory.type, memory.value)
            if declare := declares.get(memory.address):
                yield _debug_value(declare, memory.type, memory.value)
        elif not (touched := slots.keys() & instruction.uses):
            yield instruction
        elif instruction.calls("llvm.lifetime.start"):
            yield from (copy(slot, slots[slot], "undef") for slot in touched)

    blocks = {
        name: replace(block, instructions=tuple(n for i in block.instructions for n in promoted(i)))
        for name, block in routine.blocks.items()
    }
    return restore_ssa(routine.with_blocks(blocks))


def promotable_slots(routine: Routine) -> dict[str, str]:
    slots = {}
    for instruction in routine.instructions([routine.graph.entry]):
        if instruction.opcode == "alloca" and instruction.result:
            kind, count = allocated(instruction)
            if count is None and kind[0] not in "[{%":
                slots[instruction.result] = kind
    for phi in routine.phis.values():
        for value in phi.incoming.values():
            slots.pop(value, None)
    for instruction in routine.instructions():
        used = instruction.uses
        if instruction.opcode == "debug" or instruction.calls("llvm.lifetime."):
            continue
        memory = access(instruction)
        if memory and memory.plain and slots.get(memory.address) == memory.type:
            used = [memory.value or ""]
        for value in used:
            slots.pop(value, None)
    return slots


def _debug_value(declare: Instruction, kind: str, value: str) -> Instruction:
    """The record that tells a debugger the variable's new value."""
    start, end = syntax.bracketed(declare.text)
    location, *rest = syntax.fields(declare.text[start:end])
    prefix = "metadata " if location.startswith("metadata") else ""
    operands = ", ".join([f"{prefix}{kind} {value}", *rest])
    call = declare.text[:start].replace("declare", "value")
    return replace(declare, text=call + operands + declare.text[end:])
