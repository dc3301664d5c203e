"""Promoting stack slots to SSA values, as unoptimised IR needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.languages.llvm.graph.ssa import restore_ssa, without_values
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Instruction, Routine, copy
from polyloop.languages.llvm.text.ops import Allocation, DebugRecord


def promote_slots(routine: Routine) -> Routine:
    """Turn each `alloca` that is only loaded and stored whole into a variable."""
    aliases = {
        name: i.op.values[0]
        for name, i in routine.defining.items()
        if i.opcode == "bitcast" and i.text.endswith(" to i8*") and i.op.values[0] in routine.homes
    }
    routine = without_values(routine, {k: v for k, v in aliases.items() if v not in aliases})
    slots = promotable_slots(routine)
    if not slots:
        return routine
    declares = {
        i.uses[0]: i
        for i in routine.instructions()
        if i.opcode == "debug"
        and i.uses
        and isinstance(i.op, DebugRecord)
        and i.op.kind == "declare"
    }

    def promoted(instruction: Instruction) -> Iterator[Instruction]:
        memory = instruction.access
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

    return restore_ssa(routine.rewritten(promoted))


def promotable_slots(routine: Routine) -> dict[str, str]:
    slots = {}
    for instruction in routine.instructions([routine.graph.entry]):
        match instruction.op:
            case Allocation(kind, None) if instruction.result and kind[0] not in "[{%":
                slots[instruction.result] = kind
    for value in routine.merged:
        slots.pop(value, None)
    for instruction in routine.instructions():
        used = instruction.uses
        if instruction.opcode == "debug" or instruction.calls("llvm.lifetime."):
            continue
        if (memory := instruction.plain) and slots.get(memory.address) == memory.type:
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
