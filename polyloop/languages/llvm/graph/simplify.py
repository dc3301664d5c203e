"""Loop-simplify form: a preheader, one latch and dedicated exits."""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.cfg.loops import Edge, NaturalLoop
from polyloop.languages.llvm.graph.hub import can_route, route
from polyloop.languages.llvm.text.code import Routine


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
        routine = route(routine, step[0], header, step[1])


def _missing_blocks(loop: NaturalLoop) -> Iterator[tuple[list[Edge], str]]:
    if loop.preheader is None:
        yield [(block, loop.header) for block in loop.entering], ".preheader"
    for target in loop.shared_exits:
        yield [edge for edge in loop.exit_edges if edge[1] == target], ".exit"
    if len(loop.latches) > 1:
        yield [(block, loop.header) for block in loop.latches], ".latch"
