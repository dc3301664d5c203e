"""Removing what a front end writes for uniformity: `x * 1`, and aggregates that are taken apart."""

from __future__ import annotations

from polyloop.languages.llvm.graph.ssa import without_dead_code, without_values
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.ops import Call, Compare, Compute, Operand, Part, integer_value

_NEUTRAL = {"add": "0", "sub": "0", "mul": "1", "sdiv": "1"}


def simplified(routine: Routine) -> Routine:
    same: dict[str, str] = {}
    made: dict[str, Instruction] = {}
    for instruction in routine.instructions(routine.graph.order):
        if result := instruction.result:
            made[result] = instruction.renamed(same)
            if value := _known(made[result], made):
                same[result] = value
    routine = without_dead_code(without_values(routine, same))
    return without_dead_code(_without_unread_slots(routine))


def _known(instruction: Instruction, made: dict[str, Instruction]) -> str | None:
    """The value that the instruction is sure to give."""
    match instruction.op:
        case Part(path, operands=[whole]):
            return _part(whole, path, made)
        case Call(values=[expected, *_]) if instruction.calls("llvm.expect."):
            return expected
        case Compute("trunc", [wide]) if wide in made and made[wide].opcode in ("sext", "zext"):
            [narrow] = made[wide].op.operands
            return narrow.value if narrow.type == instruction.type else None
        case Compute("select", [test, then, otherwise]):
            return then if then == otherwise else {"true": then, "false": otherwise}.get(test)
        case Compare("icmp", "eq" | "ne" as predicate, sides):
            a, b = map(integer_value, sides)
            return None if None in (a, b) else str((a == b) == (predicate == "eq")).lower()
        case Compute(opcode, [left, right]) if right == _NEUTRAL.get(opcode):
            return left
        case Compute("add" | "mul" as opcode, [left, right]) if left == _NEUTRAL[opcode]:
            return right
    return None


def _part(whole: Operand, path: tuple[int, ...], made: dict[str, Instruction]) -> str | None:
    match made[whole.value].op if whole.value in made else None:
        case Part(where, operands=[_, new]) if where == path[: len(where)]:
            return _part(new, path[len(where) :], made)
        case Part(where, operands=[before, _]):
            return None if path == where[: len(path)] else _part(before, path, made)
    if not path:
        return whole.value
    return _part(parts[path[0]], path[1:], made) if (parts := whole.parts) else None


def _without_unread_slots(routine: Routine) -> Routine:
    """Delete the stack slots that are only ever filled."""

    def filled(instruction: Instruction) -> str | None:
        if (memory := instruction.plain) and memory.value:
            return memory.address if memory.value != memory.address else None
        if instruction.calls("llvm.memcpy.") and instruction.op.values[-1] == "false":
            return instruction.op.values[0]
        return None

    unread = {i.result for i in routine.instructions() if i.opcode == "alloca" and i.result}
    unread -= set(routine.merged)
    for instruction in routine.instructions():
        if instruction.opcode != "debug" and not unread.isdisjoint(instruction.uses):
            unread -= set(instruction.uses) - {filled(instruction)}
    if not unread:
        return routine
    routine = routine.rewritten(lambda i: [] if filled(i) in unread else [i])
    return without_values(routine, dict.fromkeys(unread, "undef"))


def without_returned(routine: Routine) -> Routine:
    """With the argument in place of the result of a call that promises to return it."""
    same = {
        name: argument.value
        for name, call in routine.defining.items()
        if call.opcode == "call"
        for argument in call.op.operands
        if "returned" in argument.attributes and argument.type == call.type
    }
    blocks = routine.blocks.items()
    return routine.with_blocks({name: b.renamed(same) for name, b in blocks}) if same else routine
