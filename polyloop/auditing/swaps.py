"""What LLVM's interchange does to each nest, and whether that is right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement

import islpy as isl

from polyloop.api.nest import Nest
from polyloop.auditing.pairs import Accesses, Meeting, Site
from polyloop.auditing.rewritten import Order
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import PolyloopError, Refused
from polyloop.interpret.interpreter import Inputs
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.ops import PURE
from polyloop.nest import schedule, sets
from polyloop.nest.budget import budget
from polyloop.search.orders.drivers import Ranked

GAIN = 1.25
"""By how much an order must be cheaper for its loss to count."""

_MOST_WITNESSES = 8


@dataclass(frozen=True)
class Merit:
    """LLVM's order has a `speedup` over the given one, and `better` a `gain` over LLVM's.

    `ranked` has those of its loops that were weighed. A `guarded` order needs a run-time test.
    """

    speedup: float
    better: Order | None = None
    ranked: tuple[NaturalLoop, ...] = ()
    gain: float = 1.0
    guarded: bool = False


@dataclass(frozen=True)
class Subject:
    """A nest's `loops` with their `names`, and polyloop's models of it or of its parts."""

    accesses: Accesses
    loops: Order
    names: dict[NaturalLoop, str]
    nests: list[Nest]

    @property
    def sites(self) -> list[Site]:
        return [site for site in self.accesses.sites if site.loops[:1] == (self.loops[0],)]

    @cached_property
    def _by_line(self) -> dict[int, NaturalLoop]:
        return {self.accesses.routine.blocks[loop.header].line: loop for loop in self.loops}

    def names_in(self, nest: Nest) -> dict[NaturalLoop, str]:
        """What this model calls its loops. Several may have one name."""
        pairs = zip(nest.loops, nest._source.loops(), strict=True)
        lines = ((name, loop.origin.line) for name, (loop, _) in pairs)
        return {self._by_line[line]: name for name, line in lines if line in self._by_line}

    def spelt(self, nest: Nest, loops: Order) -> list[str]:
        """As a pass on this model takes them."""
        names, blocks = self.names_in(nest), self.accesses.routine.blocks
        return [f"{names[loop]}@{blocks[loop.header].line}" for loop in loops]

    def _reversals(self, order: Order) -> Iterator[tuple[Meeting, isl.Set] | None]:
        """For each pair with a store, the differences whose sign the order would change."""
        for first, second in combinations_with_replacement(self.sites, 2):
            if not (first.writes or second.writes) or self.accesses.are_apart(first, second):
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
            if not (reversed_ := reversed_by(deltas, places)).is_empty():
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
        models = (nest for nest in self.nests if nest.modelled)
        model = next((nest for nest in models if {*moved} <= {*self.names_in(nest)}), None)
        with suppress(PolyloopError), budget():
            if model is None:
                return None
            if model.statements:
                model.permute(*self.spelt(model, moved))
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

    def merit(self, order: Order, nest: Nest, ranked: Sequence[Ranked]) -> Merit | str:
        """For a legal order: whether one of the `ranked` ones is legal too, and better.

        A text says why that cannot be told.
        """
        placement = schedule.deepest(nest._model)
        counters = [band.counter for band in placement.bands] if placement else []
        chain = {c.name: self._by_line.get(c.origin.line) for c in counters}
        if len(chain) < len(counters):
            return "two of its loops have one name"
        # A loop that stands for a call, such as one of `memset`, is not LLVM's to move.
        fixed = {at: name for at, (name, loop) in enumerate(chain.items()) if loop is None}
        orders = {
            tuple(filter(None, map(chain.get, entry.order))): entry
            for entry in ranked
            if all(entry.order[at] == name for at, name in fixed.items())
        }

        def cost(order: Order) -> float | None:
            entry = orders.get(tuple(loop for loop in order if loop in chain.values()))
            return entry.cost if entry else None

        if not (own := cost(order)):
            return "the order that LLVM leaves has no cost"
        found = Merit((cost(self.loops) or own) / own)
        for loops, rival in orders.items():
            if rival.legal and rival.cost and own / rival.cost >= GAIN:
                chosen = iter(loops)
                new = [next(chosen) if loop in loops else loop for loop in self.loops]
                is_legal = new == self.loops or self.is_legal(new)
                if is_legal or not found.better:
                    found = Merit(found.speedup, new, loops, own / rival.cost, not is_legal)
                if is_legal:
                    break
        return found


def reversed_by(deltas: isl.Set, places: Sequence[int]) -> isl.Set:
    """The differences whose sign changes if their loops are put in this order."""
    old, new = _forward(deltas, range(len(places))), _forward(deltas, places)
    return (old - new) | (new - old)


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
