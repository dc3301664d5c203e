"""Loop-simplify form: a preheader, one latch and dedicated exits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.cfg.hub import can_route, route
from polyloop.cfg.ir.code import Routine
from polyloop.cfg.loops import Edge, NaturalLoop


def simplify_loops(routine: Routine) -> Routine:
    """Simplify every loop, as far as irreducible regions and landing pads allow."""
    for header in [loop.header for loop in reversed(routine.graph.loops)]:
        routine = simplify_loop(routine, header)
    return routine


def simplify_loop(routine: Routine, header: str) -> Routine:
    if routine.graph.loop(header).touches_irreducible:
        return routine
    while True:
        needed = _missing_blocks(routine.graph.loop(header))
        step = next((step for step in needed if can_route(routine, step[0])), None)
        if step is None:
            return routine
        latches = routine.graph.loop(header).latches
        routine = with_hints_on_latch(route(routine, step[0], header, step[1]), header, latches)


def _missing_blocks(loop: NaturalLoop) -> Iterator[tuple[list[Edge], str]]:
    if loop.preheader is None:
        yield [(block, loop.header) for block in loop.entering], ".preheader"
    for target in loop.shared_exits:
        yield [edge for edge in loop.exit_edges if edge[1] == target], ".exit"
    if len(loop.latches) > 1:
        yield [(block, loop.header) for block in loop.latches], ".latch"


def with_hints_on_latch(routine: Routine, header: str, former: list[str]) -> Routine:
    """Move `!llvm.loop`, which holds a loop's pragmas, from its former latches to its latch."""
    latch, *others = routine.graph.loop(header).latches
    hints = {routine.blocks[block].terminator.attachment("!llvm.loop") for block in former}
    hint = hints.pop()
    if others or hints or hint is None or latch in former:
        return routine
    blocks = dict(routine.blocks)
    for name in [*former, latch]:
        terminator = blocks[name].terminator
        kept = [text for text in terminator.attachments if not text.startswith("!llvm.loop")]
        attachments = (*kept, hint) if name == latch else tuple(kept)
        blocks[name] = blocks[name].ending(replace(terminator, attachments=attachments))
    return routine.with_blocks(blocks)
