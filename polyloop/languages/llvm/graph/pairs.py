"""Checked arithmetic as plain arithmetic, so that a counter may be stepped by it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from polyloop.languages.llvm.text.code import Code, Instruction, Namer, Routine
from polyloop.languages.llvm.text.ops import Part

_CHECKED = re.compile(r"llvm\.([su])(add|sub|mul)\.with\.overflow\.i(8|16|32|64)")


def without_pairs(routine: Routine) -> Routine:
    """An operation overflows if it gives another result at twice the width."""
    found = ((i.result, _CHECKED.fullmatch(i.callee or "")) for i in routine.instructions())
    calls = {result: checked.groups() for result, checked in found if checked}
    if not calls:
        return routine
    namer = Namer(routine)

    def rewritten(part: Instruction) -> Iterable[Instruction]:
        if not (isinstance(op := part.op, Part) and not op.operands[1:] and op.values[0] in calls):
            return [part]
        (sign, opcode, bits), code = calls[op.values[0]], Code(namer, part)
        left, right = routine.op(op.values[0]).operands
        is_flag, wide = op.path == (1,), f"i{2 * int(bits)}"
        text = f"{opcode} {left}, {right.value}"
        result = code.add(text, None if is_flag else part.result)
        if is_flag:
            extend, sides = "sext" if sign == "s" else "zext", (f"i{bits} {result}", left, right)
            narrow, a, b = (code.add(f"{extend} {side} to {wide}") for side in sides)
            exact = code.add(f"{opcode} {wide} {a}, {b}")
            code.add(f"icmp ne {wide} {narrow}, {exact}", part.result)
        return code.instructions

    plain = routine.rewritten(rewritten)
    unused = calls.keys() - {*plain.merged, *(v for i in plain.instructions() for v in i.uses)}
    return plain.rewritten(lambda i: [] if i.result in unused else [i])
