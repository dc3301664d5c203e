"""Why a loop cannot be replaced by other code."""

from __future__ import annotations

from polyloop.cfg.ir.binding import BLOCK_PREFIX
from polyloop.cfg.ir.code import Routine
from polyloop.cfg.ir.layout import Layout
from polyloop.cfg.loops import NaturalLoop
from polyloop.cfg.outcome import refusal
from polyloop.tree.program import GENERATED

_INSTRUCTIONS = {
    "invoke": "holds a call that may throw an exception",
    "landingpad": "catches an exception",
    "alloca": "allocates stack memory",
}


def obstacle(routine: Routine, loop: NaturalLoop, layout: Layout) -> str | None:
    if refused := refusal(routine, loop):
        return refused.message
    if not layout.has_64_bit_pointers:
        return "is for a target whose pointers are not 64 bits wide"
    for instruction in routine.instructions(loop.blocks):
        if instruction.opcode in _INSTRUCTIONS:
            return f"{_INSTRUCTIONS[instruction.opcode]} (line {instruction.line})"
    if not loop.is_simplified or routine.blocks[loop.entering[0]].terminator.opcode == "invoke":
        return "cannot be given a preheader, one latch and exits of its own"
    starts = (block for outer in loop.outwards() for block in outer.entering)
    if any(block.startswith(BLOCK_PREFIX) for block in starts):
        return GENERATED
    return None
