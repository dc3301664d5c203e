"""Skipping branches whose outcome the predecessor already knows.

clang sends `a && b`, and each `break` or `goto` that ends a variable's lifetime, through a block
that only tests a phi. The source's own edges are easier to analyse.
"""

from __future__ import annotations

from dataclasses import replace

from polyloop.languages.llvm.graph.hints import with_hints_of
from polyloop.languages.llvm.graph.rotate import with_copy_of
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_trivial_phis
from polyloop.languages.llvm.text.code import Namer, Routine, jump
from polyloop.languages.llvm.text.ops import Branch, integer_value


def shortcut_known_branches(routine: Routine) -> Routine:
    while True:
        routine = without_trivial_phis(routine, routine.phis)
        found = _known_branch(routine)
        if found is None:
            return routine
        block, source, target = found
        name = Namer(routine).fresh(block)
        copied = with_copy_of(routine, block, source, name)
        onwards = replace(jump(target), line=routine.blocks[block].terminator.line)
        copied = copied.changed({name: copied.blocks[name].ending(onwards)})
        routine = with_hints_of(routine, restore_ssa(copied), {})


def _known_branch(routine: Routine) -> tuple[str, str, str] | None:
    """A block, a predecessor, and where control that comes from there goes next."""
    graph = routine.graph
    kept = {loop.header for loop in graph.loops}.union(*graph.irreducible)
    for name in graph.order:
        block = routine.blocks[name]
        *code, terminator = block.instructions
        if (
            name in kept
            or not terminator.targets[1:]
            or not isinstance(op := terminator.op, Branch)
        ):
            continue
        phi = next((phi for phi in block.phis if phi.result == op.tested.value), None)
        if phi and all(instruction.opcode == "debug" for instruction in code):
            size = 1 << int(phi.type[1:])
            targets = {(integer_value(value) or 0) % size: target for value, target in op.table}
            for source, value in phi.incoming.items():
                if (known := integer_value(value)) is not None:
                    return name, source, targets.get(known % size, op.default)
    return None
