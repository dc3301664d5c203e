"""Loop rotation: the exit test moves to the latch."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.hints import with_hints_of
from polyloop.languages.llvm.graph.hub import can_route, route
from polyloop.languages.llvm.graph.outcome import Outcome, refusal
from polyloop.languages.llvm.graph.simplify import simplify_loop
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_trivial_phis, without_unreachable
from polyloop.languages.llvm.text.attributes import UNREPEATABLE, first_unknown
from polyloop.languages.llvm.text.code import Instruction, Namer, Routine, inserted
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import PURE
from polyloop.languages.llvm.text.promises import without_attachments

_COPIED = PURE | {"load", "store", "atomicrmw", "cmpxchg", "fence", "br", "switch", "debug"}
_COPIED_INTRINSICS = tuple(
    f"llvm.{name}" for name in ("lifetime.", "assume", "expect.", "memcpy.", "memmove.", "memset.")
)
_ITERATION_PROMISES = "!llvm.access.group", "!llvm.mem.parallel_loop_access"


def rotate_loops(
    module: Module, routine: Routine, headers: Collection[str] | None = None
) -> tuple[Routine, list[Outcome]]:
    """Rotate each loop, or each of those named.

        while (c) S    ->    if (c) do S while (c)

    Where the header is not the test, or must not be copied, an exit is led through the latch.
    """
    outcomes = []
    for header in [loop.header for loop in routine.graph.loops]:
        if headers is None or header in headers:
            routine, outcome = _rotate(module, routine, header)
            outcomes.append(outcome)
    return routine, outcomes


def _rotate(module: Module, original: Routine, header: str) -> tuple[Routine, Outcome]:
    loop = original.graph.loop(header)
    if loop.is_rotated and original.graph.innermost[loop.latches[0]] is loop:
        return original, Outcome(header, "is already rotated")
    if refused := refusal(original, loop):
        return original, refused
    if not any(can_route(original, [edge]) for edge in loop.exit_edges):
        return original, Outcome(header, "has no exit test to move", refused=True)
    if original.blocks[header].is_landing_pad:
        return original, Outcome(header, "has a landing pad as its header", refused=True)
    routine = simplify_loop(without_unreachable(original), header)
    loop = routine.graph.loop(header)
    latches = loop.latches
    inside = [block for block in routine.graph.successors(header) if block in loop]
    may_copy = all(_may_copy(module, i) for i in routine.blocks[header].instructions)
    if loop.is_exiting(header) and len(inside) == 1 and may_copy:
        routine, top = _copy_test(routine, loop, inside[0])
        message = "is now tested once before it starts, and then at the bottom"
    else:
        leaving = next(edge for edge in loop.exit_edges if can_route(routine, [edge]))
        routine, top = route(routine, [leaving, (latches[0], header)], header, ".latch"), header
        message = f"now reaches its exit {leaving[1]} through the latch"
    routine = simplify_loop(routine, top)
    return routine, Outcome(header, message, changed=True)


def _may_copy(module: Module, instruction: Instruction) -> bool:
    if instruction.opcode != "call":
        return instruction.opcode in _COPIED
    own = module.attributes(instruction)
    if instruction.is_assembly or instruction.bundle or UNREPEATABLE & own.keys():
        return False
    is_known = not instruction.calls("llvm.") or "speculatable" in own
    return (is_known or instruction.calls(*_COPIED_INTRINSICS)) and not first_unknown(own)


def _copy_test(routine: Routine, loop: NaturalLoop, top: str) -> tuple[Routine, str]:
    """Enter through a copy of the header, which makes `top` the header and the header the latch."""
    header, [preheader] = loop.header, loop.entering
    if len(routine.graph.predecessors(top)) > 1:  # or this loop would merge with the one at `top`
        routine = route(routine, [(header, top)], header, ".body")
        [top] = [b for b in routine.graph.successors(header) if b in routine.graph.loop(header)]
    guard = Namer(routine).fresh(header, ".guard")
    # The header joins the previous iteration, of which the rest of its own need not be independent.
    before = routine
    routine = routine.rewritten(lambda i: [without_attachments(i, *_ITERATION_PROMISES)], [header])
    routine = with_copy_of(routine, header, preheader, guard)
    renewed = replace(routine.blocks[top], line=routine.blocks[header].line)
    routine = restore_ssa(routine.changed({top: renewed}))
    lone = {phi.result for name in (guard, header) for phi in routine.blocks[name].phis}
    return with_hints_of(before, without_trivial_phis(routine, lone), {header: top}), top


def with_copy_of(routine: Routine, block: str, source: str, name: str) -> Routine:
    """Give `source` its own copy of `block`. The result awaits `restore_ssa`."""
    blocks = inserted(routine.blocks, block, {name: routine.blocks[block]})
    blocks[source] = blocks[source].ending(blocks[source].terminator.renamed({block: name}))
    for target in routine.graph.successors(block):
        phis = blocks[target].phis
        more = (replace(p, incoming={**p.incoming, name: p.incoming[block]}) for p in phis)
        blocks[target] = replace(blocks[target], phis=tuple(more))
    return routine.with_blocks(blocks)
