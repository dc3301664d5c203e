"""What LoopAccessAnalysis says of each innermost loop, against the iterations that really meet.

Vector code runs each access for several iterations before the next access. So it goes wrong if an
access meets one that stands before it in the body, but fewer iterations later than there are lanes.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import inf

import islpy as isl

from polyloop.auditing.claims import Claim, Range
from polyloop.auditing.evolutions import Reader, Unreadable, Value
from polyloop.auditing.pairs import (
    DATA,
    METADATA,
    SHIFT,
    Accesses,
    Meeting,
    Site,
    or_reason,
)
from polyloop.auditing.places import Places
from polyloop.auditing.results import AuditedLoop, PairVerdict
from polyloop.cfg.loops import NaturalLoop
from polyloop.interpret.arithmetic import Unsure
from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.nest import sets

_ORDER = "the two accesses are on different sides of a branch"
_TESTS = "its run-time tests are not affine in the arguments"


class Lanes:
    """One innermost loop. `names` gives the function's own name for each that LLVM printed."""

    def __init__(
        self, accesses: Accesses, loop: NaturalLoop, places: Places, names: Mapping[str, str]
    ) -> None:
        self._accesses, self._loop, self._places, self._names = accesses, loop, places, names
        self._graph, self._routine = accesses.routine.graph, accesses.routine
        inside = (site for site in accesses.sites if site.loops[-1:] == (loop,))
        self._sites = sorted(inside, key=lambda site: self._graph.position[site.block])

    def judged(self, claim: Claim, name: str, excuse: str) -> AuditedLoop:
        """With an `excuse`, nothing is analysed."""
        found = AuditedLoop(name, self._places.loop_line(self._loop), claim.text)
        if excuse:
            return replace(found, note=excuse)
        judged = or_reason(lambda: self._judged(claim, found))
        return replace(found, note=judged) if isinstance(judged, str) else judged

    @cached_property
    def pairs(self) -> list[tuple[Site, Site]]:
        """Those that could stand in the way, each in the order of the body."""
        pairs = ((a, b) for a, b in combinations(self._sites, 2) if a.writes or b.writes)
        return [pair for pair in pairs if not self._accesses.are_apart(*pair)]

    def _is_ordered(self, first: Site, second: Site) -> bool:
        return first.block in self._graph.reaching([second.block], [self._loop.header]) or (
            first.block in (second.block, self._loop.header)
        )

    def _behind(self, first: Site, second: Site, lanes: float) -> isl.Set:
        """The differences that vectors of so many lanes would reverse."""
        near = "" if lanes == inf else f" and {-int(lanes)} < d < {int(lanes)}"
        sign = "d < 0" if self._is_ordered(first, second) else "d != 0"
        return isl.Set(f"{{ [{'0, ' * (self._loop.depth - 1)}d] : {sign}{near} }}")

    def _judged(self, claim: Claim, found: AuditedLoop) -> AuditedLoop:
        """`least` is the shortest distance that may occur, and `sure` one that does."""
        least, sure, doubt, allowed = inf, inf, "", inf
        for first, second in self.pairs:
            if isinstance(meeting := self._accesses.meetings(first, second), str):
                return replace(found, note=meeting)
            size = max(self._accesses.size(first), self._accesses.size(second))
            lanes = claim.bits if claim.bits in (0, inf) else max(2, claim.bits // (8 * size))
            behind = self._behind(first, second, inf)
            if (possible := meeting.deltas(meeting.possible) & behind).is_empty():
                continue
            if lanes > 1 and not possible.is_disjoint(close := self._behind(first, second, lanes)):
                verdict, note = self._tested(claim, first, second, meeting, close)
                if verdict == "unsound":
                    return replace(found, verdict=verdict, note=note)
                doubt = doubt or note
            if claim.tests and (meeting.shifted or meeting.doubt == DATA):
                continue
            least, allowed = min(least, _shortest(possible)), min(allowed, lanes)
            if not meeting.shifted:
                sure = min(sure, _shortest(meeting.deltas(meeting.sure) & behind))
        if doubt:
            return replace(found, note=doubt)
        exact = "safe" if least == inf else f"safe up to {least} lanes" if least > 1 else "unsafe"
        found = replace(found, exact=exact)
        if least > 1 and not claim.bits:
            return replace(found, verdict="coarser")
        if not claim.bits and sure > 1:
            return replace(found, exact="", note="the accesses may meet, but no input is known")
        if claim.bits == 1:
            return replace(found, note="two lanes are safe, and this release prints no width")
        is_narrow = 0 < claim.bits < inf and (least == inf or 2 * allowed <= least)
        return replace(found, verdict="coarser" if is_narrow else "equal")

    def _tested(
        self, claim: Claim, first: Site, second: Site, meeting: Meeting, close: isl.Set
    ) -> tuple[PairVerdict, str]:
        """Whether the run-time tests keep out all inputs on which the two meet that closely."""
        points, is_whole = meeting.points(meeting.possible, close), True
        for test in claim.tests:
            try:
                points &= self._passing(test, meeting, points)
            except Unreadable:
                is_whole = False
            if points.is_empty():
                return "equal", ""
        if claim.proviso or first.instruction.attachment("!llvm.access.group"):
            return "unknown", claim.proviso or "the loop is marked as parallel"
        if meeting.doubt == DATA or not is_whole:
            return "unknown", meeting.doubt or _TESTS
        tags = [site.instruction.attachment("!tbaa") for site in (first, second)]
        is_scoped = any(site.instruction.attachment("!noalias") for site in (first, second))
        if is_scoped or (all(tags) and tags[0] != tags[1]):
            return "unknown", METADATA
        if not self._is_ordered(first, second):
            return "unknown", _ORDER
        try:
            witness = self._accesses.witness(first, second, meeting.inputs_of([points]))
        except Unsure as unsure:
            return "unknown", meeting.doubt or f"it seems unsound, but the run {unsure}"
        one, other = (self._places.told(s.instruction, s.block) for s in (first, second))
        passed = ", and every run-time test passes" if claim.tests else ""
        return "unsound", f"of {one} and {other}, {witness}{passed}"

    def _passing(self, test: tuple[Range, Range], meeting: Meeting, points: isl.Set) -> isl.Set:
        """Arguments other than the two of the meeting have objects of their own."""
        parameters = {
            name: key for key, name in meeting.model.arguments.items() if isinstance(key, str)
        }
        around = [loop.header for loop in self._loop.outwards()][:0:-1]
        arguments = {parameter.name: parameter.type for parameter in self._routine.parameters}
        zero = sets.constant(0, isl.Set.universe(points.get_space()))

        def parameter(key: str) -> isl.PwAff:
            space = points.get_space().align_params(sets.variable(key).get_space())
            at = space.find_dim_by_name(sets.PARAM, key)
            return isl.PwAff.var_on_domain(isl.LocalSpace.from_space(space), sets.PARAM, at)

        def named(printed: str) -> Value:
            name = self._names.get(printed, printed)
            if name[0] == "@" or arguments.get(name) == "ptr":
                if meeting.shifted and name in meeting.shifted:
                    is_moved = name == meeting.shifted[0]
                    return Value(parameter(SHIFT) if is_moved else zero, 64, meeting.shifted[1])
                return Value(zero, 64, name)
            if name not in parameters or name not in arguments:
                raise Unreadable
            return Value(parameter(parameters[name]), bits_of(arguments[name]))

        def iteration(header: str) -> isl.PwAff:
            return sets.dimension(points, around.index(self._names.get(header, header)))

        reader = Reader(points, named, iteration)
        low, high, start, end = (reader.value(text) for bounds in test for text in bounds)
        if not (low.root and start.root) or (low.root, start.root) != (high.root, end.root):
            raise Unreadable
        if low.root != start.root:
            return points
        return high.number.le_set(start.number) | end.number.le_set(low.number)


def _shortest(deltas: isl.Set) -> float:
    if deltas.is_empty():
        return inf
    distance = sets.dimension(deltas, deltas.dim(sets.SET) - 1)
    return sets.value_range(distance.max(distance.neg()), deltas)[0] or 1
