"""Exit unification on the control-flow graph."""

from __future__ import annotations

from collections.abc import Collection

from polyloop.languages.llvm.graph.hub import can_route, route
from polyloop.languages.llvm.graph.outcome import Outcome, refusal
from polyloop.languages.llvm.graph.ssa import without_unreachable
from polyloop.languages.llvm.text.code import Routine


def unify_exits(
    routine: Routine, headers: Collection[str] | None = None
) -> tuple[Routine, list[Outcome]]:
    """Leave each loop, or each of those named, with one exit block.

        loop -> x, loop -> y    ->    loop -> guard, guard -> x, guard -> y

    Outer loops go first. An inner loop's guards then have at most one target outside its parent,
    so they belong to the parent, which keeps its single exit.
    """
    outcomes = []
    for header in [loop.header for loop in routine.graph.loops]:
        if headers is not None and header not in headers:
            continue
        loop = routine.graph.loop(header)
        if len(loop.exits) < 2:
            outcomes.append(Outcome(header, f"has {'one' if loop.exits else 'no'} exit block"))
        elif refused := refusal(routine, loop):
            outcomes.append(refused)
        elif not can_route(routine, loop.exit_edges):
            outcomes.append(Outcome(header, "has a landing pad among its exits", refused=True))
        else:
            routine = route(without_unreachable(routine), loop.exit_edges, header, ".guard")
            message = f"now reaches its exits {', '.join(loop.exits)} through one hub"
            outcomes.append(Outcome(header, message, changed=True))
    return routine, outcomes
