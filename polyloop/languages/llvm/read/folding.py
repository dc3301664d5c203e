"""Which instructions become statements, and which are folded into their users' expressions.

The aim is the statement that the source had: one store, with its loads and arithmetic. Integer
and address arithmetic is repeated at every use, which undoes hoisting and shows the lifter whole
subscripts and bounds. That is sound in SSA form: no operand can change between a definition and
a use that it dominates. A load moves only within its block, and not past a write to its cell.
"""

from __future__ import annotations

from collections import Counter, defaultdict

from polyloop.languages.llvm.read.contents import Contents
from polyloop.languages.llvm.read.effects import Effects, is_marker
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.code import Instruction, Routine

LARGEST_EXPRESSION = 60
"""Repeating shared operands can double an expression's size with every instruction."""

_Position = tuple[str, int]


def folded_values(source: Source, routine: Routine) -> frozenset[str]:
    contents, effects = Contents(source, routine), source.effects
    pure = {i.result for i in routine.instructions() if i.result and effects.is_pure(i)}
    kept = _too_large(routine, pure) | _accumulated(routine, pure) | _failing(routine, effects)
    uses = Counter(value for value, _ in routine.uses())
    needed: dict[str, set[_Position]] = defaultdict(set)
    for phi in routine.phis.values():
        for before, value in phi.incoming.items():
            needed[value].add((before, len(routine.blocks[before].instructions) - 1))
    folded = set()
    for name in reversed(routine.graph.order):
        instructions = routine.blocks[name].instructions
        for index, instruction in reversed(list(enumerate(instructions))):
            value, positions = instruction.result or "", {(name, index)}
            if is_marker(instruction):
                continue
            if needed[value] and value not in kept:
                nearby = all(block == name for block, _ in needed[value])
                if value in pure:
                    folds = _is_repeatable(instruction) or (nearby and uses[value] == 1)
                else:
                    passed = instructions[index + 1 : max(at for _, at in needed[value])]
                    folds = nearby and contents.stays_loaded(instruction, passed)
                if folds:
                    folded.add(value)
                    positions = needed[value]
            for operand in instruction.uses:
                needed[operand] |= positions
    return frozenset(folded)


def _is_repeatable(instruction: Instruction) -> bool:
    """Each `freeze` may pick another value, and a call may be slow. A difference of pointers,
    which an exact division gives, is a size that is worth its own name.
    """
    if instruction.opcode == "call":
        return instruction.calls("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.abs")
    is_size = instruction.opcode == "sdiv" and "exact" in instruction.op.flags
    return not is_size and instruction.opcode != "freeze" and instruction.type[0] in "ip"


def _failing(routine: Routine, effects: Effects) -> set[str]:
    """Calls that may set `errno` beside a choice. As one side of it, they would not always run."""
    return {
        call.result
        for block in routine.blocks.values()
        if any(map(_chooses, block.instructions))
        for call in block.instructions
        if call.result and effects.errors(call)
    }


def _chooses(made: Instruction) -> bool:
    return made.opcode == "select" or (made.opcode in ("and", "or") and made.type == "i1")


def _too_large(routine: Routine, pure: set[str]) -> set[str]:
    sizes: dict[str, int] = {}
    found = set()
    for instruction in routine.instructions(routine.graph.order):
        if instruction.result and (instruction.result in pure or instruction.is_plain_load):
            size = 1 + sum(sizes.get(value, 0) for value in instruction.uses)
            if instruction.opcode == "load":
                size = 1 + size // 4  # so that a long stencil stays one statement
            if size > LARGEST_EXPRESSION:
                found.add(instruction.result)
            else:
                sizes[instruction.result] = size
    return found


def _accumulated(routine: Routine, pure: set[str]) -> set[str]:
    """Data that flows into a phi. As a statement it can share the phi's variable: `s = s + x`."""
    data = set()
    for instruction in routine.instructions(routine.graph.order):
        if (value := instruction.result) and instruction.opcode != "getelementptr":
            loop = routine.graph.innermost.get(routine.homes[value])
            inputs = (
                v for v in instruction.uses if v in data and loop and routine.homes[v] in loop
            )
            if value not in pure or not _is_repeatable(instruction) or any(inputs):
                data.add(value)
    return data.intersection(routine.merged)
