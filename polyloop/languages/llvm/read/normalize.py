"""One form for the IR of every optimisation level. A function that is rewritten keeps it."""

from __future__ import annotations

from polyloop.languages.llvm.graph.algebra import without_returned
from polyloop.languages.llvm.graph.pairs import without_pairs
from polyloop.languages.llvm.graph.promote import promote_slots
from polyloop.languages.llvm.graph.shortcut import shortcut_known_branches
from polyloop.languages.llvm.graph.simplify import simplify_loops
from polyloop.languages.llvm.graph.ssa import without_dead_code, without_unreachable
from polyloop.languages.llvm.text.code import Routine


def normalize(routine: Routine) -> Routine:
    steps = [
        without_unreachable,
        promote_slots,
        without_pairs,
        without_returned,
        _without_assumptions_in_loops,
        without_dead_code,
        shortcut_known_branches,
        without_dead_code,
        simplify_loops,
    ]
    for step in steps[:1] if routine.obstacle else steps:
        routine = step(routine)
    return routine


def _without_assumptions_in_loops(routine: Routine) -> Routine:
    return routine.rewritten(
        lambda i: [] if i.calls("llvm.assume") else [i], routine.graph.innermost
    )
