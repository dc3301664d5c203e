"""An argument in place of the result of a call that promises to return it."""

from __future__ import annotations

from polyloop.languages.llvm.text.code import Routine


def without_returned(routine: Routine) -> Routine:
    """The call itself stays."""
    same = {
        name: argument.value
        for name, call in routine.defining.items()
        if call.opcode == "call"
        for argument in call.op.operands
        if "returned" in argument.attributes and argument.type == call.type
    }
    blocks = routine.blocks.items()
    return routine.with_blocks({name: b.renamed(same) for name, b in blocks}) if same else routine
