"""What LLVM's interchange does to each nest, and whether that is right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import islpy as isl

from polyloop.api.nest import Nest
from polyloop.auditing.pairs import Accesses, Meeting
from polyloop.auditing.results import SwapVerdict
from polyloop.auditing.rewritten import Order
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import PolyloopError, Refused
from polyloop.interpret.interpreter import Inputs
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.ops import PURE
from polyloop.nest import sets
from polyloop.nest.budget import budget
from polyloop.search.orders.drivers import Ranked

GAIN = 1.25
"""By how much an order must be cheaper for its loss to count."""

_MOST_WITNESSES = 8
_SILENT = "it gave no remark, as when it cannot count the trips or the loops have siblings"


@dataclass(frozen=True)
class Subject:
    """A nest's `loops` with their `names`, and polyloop's models of it or of its parts."""

    accesses: Accesses
    loops: Order
    names: dict[NaturalLoop, str]
    nests: list[Nest]

    def _reversals(self, order: Order) -> Iterator[tuple[Meeting, isl.Set] | None]:
        """For each pair with a store, the differences whose sign the order would change."""
        sites = [site for site in self.accesses.sites if site.loops[:1] == (self.loops[0],)]
        for first, second in combinations_with_replacement(sites, 2):
            if "store" not in (first.instruction.opcode, second.instruction.opcode):
                continue
            meeting = self.accesses.meetings(first, second)
            if isinstance(meeting, str):
                yield None
                continue
            common, deltas = first.loops[: meeting.depth], meeting.deltas(meeting.possible)
            moved = [loop for loop in order if loop in (*first.loops, *second.loops)]
            if set(moved[: len(common)]) != set(common):
                yield from [None] * (not deltas.is_empty())
                continue
            places = [common.index(loop) for loop in moved[: len(common)]]
            changed = _forward(deltas, range(len(common))), _forward(deltas, places)
            if not (reversed_ := (changed[0] - changed[1]) | (changed[1] - changed[0])).is_empty():
                yield meeting, reversed_

    def witnesses(self, order: Order) -> list[Inputs]:
        """Inputs on which the order may reverse a dependence."""
        with suppress(Refused), budget():
            found = filter(None, self._reversals(order))
            given = (inputs for meeting, deltas in found for inputs, _ in meeting.examples(deltas))
            return [*{str(inputs): inputs for inputs in given}.values()][:_MOST_WITNESSES]
        return []

    def is_legal(self, order: Order) -> bool | None:
        """On all inputs, with no test at run time. False is for a reversed pair of accesses."""
        moved = [new for old, new in zip(self.loops, order, strict=True) if old is not new]
        lines = [self.accesses.routine.blocks[loop.header].line for loop in moved]
        model = next(
            (nest for nest in self.nests if nest.modelled and nest.line <= min(lines)), None
        )
        with suppress(PolyloopError), budget():
            if model is None:
                return None
            if model.statements:
                model.permute(
                    *(f"{self.names[o]}@{at}" for o, at in zip(moved, lines, strict=True))
                )
            found = list(self._reversals(order)) if model.assumptions else []
            for meeting, deltas in filter(None, found):
                if not meeting.deltas(meeting.sure).is_disjoint(deltas):
                    return False
            return None if found else True
        return None

    def skewed(self, order: Order) -> str:
        """Tells of a loop that passes one on which its exit depends, together with some input.

        The pass keeps each loop's own test, so it may then run other iterations on inputs that no
        run has tried.
        """
        routine = self.accesses.routine
        for inner, outer in combinations(order, 2):
            if outer in inner.outwards():
                sources = _sources(routine, inner)
                is_tied = any(phi.result in sources for phi in routine.blocks[outer.header].phis)
                made = [routine.defining[value] for value in sources if value in routine.defining]
                is_open = any(parameter.name in sources for parameter in routine.parameters)
                if is_tied and (is_open or any(i.opcode not in PURE for i in made)):
                    return f"the exit of {self.names[inner]} depends on {self.names[outer]}"
        return ""

    def by_merit(
        self, order: Order, ranked: Sequence[Ranked], why: list[str]
    ) -> tuple[SwapVerdict, str]:
        """For a legal order: whether one of the `ranked` ones is legal too, and better."""
        loops = {name: loop for loop, name in self.names.items()}
        names = [self.names[loop] for loop in order]
        own = next((r for r in ranked if [n for n in names if n in r.order] == [*r.order]), None)
        if not (own and own.cost is not None):
            return "unknown", "the order that LLVM leaves has no cost"
        reasons = "; ".join(why) or ("it chose another order" if order != self.loops else _SILENT)
        guarded = ""
        for rival in ranked:
            if not (rival.legal and rival.cost and own.cost / rival.cost >= GAIN):
                continue
            if not set(rival.order) <= {*loops}:
                return "unknown", "the loops of a cheaper order cannot be found in the IR"
            chosen = iter(loops[name] for name in rival.order)
            new = [next(chosen) if self.names[o] in rival.order else o for o in self.loops]
            shown, gain = ", ".join(rival.order), f"{own.cost / rival.cost:.1f} times cheaper"
            if new == self.loops or self.is_legal(new):
                return "missed", f"{shown} is legal and {gain}. LLVM: {reasons}"
            guarded = guarded or f"{shown} is {gain}, and legal behind a test at run time"
        return ("missed", f"{guarded}. LLVM: {reasons}") if guarded else ("right", "")


def _sources(routine: Routine, loop: NaturalLoop) -> set[str]:
    """The values from which the loop's exit tests are computed."""
    tested = (v for block, _ in loop.exit_edges for v in routine.blocks[block].terminator.uses)
    return routine.sources(
        tested, lambda v: routine.defining[v].uses if v in routine.defining else ()
    )


def _forward(deltas: isl.Set, places: Sequence[int]) -> isl.Set:
    """Those whose first entry that is not zero, in this order, is positive."""
    found = deltas - deltas
    for index in [sets.dimension(deltas, at) for at in places]:
        found, deltas = found | (deltas & index.pos_set()), deltas & index.zero_set()
    return found
