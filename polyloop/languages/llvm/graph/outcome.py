"""What a pass over the control-flow graph did to each loop."""

from __future__ import annotations

from dataclasses import dataclass

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.graphs import irreducible
from polyloop.languages.llvm.text.code import Routine


@dataclass(frozen=True)
class Outcome:
    """`header` is the loop's header before the pass, and `message` completes "the loop ...".

    A `refused` loop needed the pass.
    """

    header: str
    message: str
    changed: bool = False
    refused: bool = False


def refusal(routine: Routine, loop: NaturalLoop) -> Outcome | None:
    """The outcome for a loop whose edges must not be moved."""
    if routine.obstacle:
        return Outcome(loop.header, f"is in a function that {routine.obstacle}", refused=True)
    for region in routine.graph.irreducible:
        if any(block in loop for block in region):
            return Outcome(loop.header, f"overlaps {irreducible(region)}", refused=True)
    return None
