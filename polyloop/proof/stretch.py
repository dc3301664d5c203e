"""The proof for one stretch of both versions: from a pair of points to the next pairs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import islpy as isl

from polyloop import limits
from polyloop.proof.check.bounds import Bounds
from polyloop.proof.check.deeds import Deeds
from polyloop.proof.check.defined import Definedness
from polyloop.proof.check.match import Matcher
from polyloop.proof.check.promises import Promises
from polyloop.proof.check.safety import Safety
from polyloop.proof.check.sums import Sums
from polyloop.proof.failure import NoProof
from polyloop.proof.invariants import Arrival, Invariant
from polyloop.proof.joints import joint, outermost
from polyloop.proof.memory.regions import Memory, has_cells
from polyloop.proof.memory.shapes import Shape
from polyloop.proof.model.conditions import both, may, negated
from polyloop.proof.model.records import Again, Irregular, Split
from polyloop.proof.model.run import Run
from polyloop.proof.model.scalars import EFFECTS
from polyloop.proof.model.terms import (
    NOTHING,
    Input,
    Integer,
    Op,
    Pointer,
    Term,
    Truth,
)
from polyloop.proof.model.world import Lessons
from polyloop.proof.start import Start
from polyloop.proof.versions import Versions

Points = tuple[str, str]
Stops = tuple[frozenset[str], frozenset[str]]
Invariants = dict[Points, Invariant]
_THERE = Input("that control gets there")


class Stretch:
    """`failures` are those that were got around by running loops in step."""

    def __init__(self, versions: Versions, points: Points, invariants: Invariants) -> None:
        self._versions, self._start = versions, Start(versions, points, invariants[points])
        self._world, self._space = self._start.world, self._start.world.space
        self.invariants = dict(invariants)
        self.failures: list[NoProof] = []
        self._cases, self._has_long_rows = 0, False

    def prove(self) -> None:
        self._case(self._start.facts, self._start.stops, Lessons(), False)

    def _case(self, facts: Term, stops: Stops, lessons: Lessons, is_in_step: bool) -> None:
        world = self._world
        self._cases += 1
        while not self._space.bounded(may(facts)).is_empty():
            world.begin(facts, lessons)
            runs: list[Run] = []
            try:
                self.invariants = self._attempt(runs, stops)
                return None
            except Again:
                continue
            except Split as split:
                return self._both_cases(facts, split.condition, stops, lessons, is_in_step)
            except Irregular as loop:
                stops = _with(stops, loop.side, {loop.header})
                self.failures.append(
                    NoProof(
                        "irregular",
                        "how often this loop runs is not affine in the sizes",
                        loop.line,
                    )
                )
            except NoProof as failure:
                if is_in_step or len(runs) < 2 or not any(map(outermost, runs)):
                    raise
                self.failures.append(failure)
                if found := joint(runs):
                    stops = _with(_with(stops, 0, {found[0]}), 1, {found[1]})
                elif self._learns(runs, lessons):
                    continue
                elif special := self._special_sizes(runs[1]):
                    return self._both_cases(facts, special, stops, lessons, is_in_step)
                else:
                    for run in runs:
                        stops = _with(stops, run.side, {loop.header for loop in outermost(run)})
                    is_in_step = True
        return None

    def _learns(self, runs: Sequence[Run], lessons: Lessons) -> bool:
        """Whether there is another way to number iterations or cells."""
        if self._world.products and not lessons.unflattens:
            strides = self._world.algebra.strides(
                a.offset for run in runs for a in run.accesses if a.offset
            )
            lessons.unflattens, lessons.strides = (
                True,
                Counter(f for stride in strides for f in stride),
            )
            return True
        if self._has_long_rows and not lessons.flattens:
            lessons.flattens = True
            return True
        return False

    def _both_cases(
        self, facts: Term, condition: Term, stops: Stops, lessons: Lessons, is_in_step: bool
    ) -> None:
        for own in (condition, negated(condition)):
            self._case(both(facts, own), stops, lessons.copy(), is_in_step)

    def _special_sizes(self, run: Run) -> Term | None:
        """An equation on the inputs under which alone some access is made, such as a stride of
        1.
        """
        space, whole = self._space, self._world.algebra.fixing
        for access in run.accesses if self._cases < limits.PROOF_CASES else ():
            frame = run.frames[access.value.block or ""]
            while frame.parent and frame.parent.parent:
                frame = frame.parent
            hull = isl.Set.from_basic_set(
                space.inputs(frame.site.domain).remove_divs().affine_hull()
            )
            if frame.loop and not whole.is_subset(hull):
                return Truth(hull)
        return None

    def _attempt(self, runs: list[Run], stops: Stops) -> Invariants:
        versions, world = self._versions, self._world
        may_split = self._cases < limits.PROOF_CASES
        runs += [
            Run(world, side, self._start.setting(side, stops[side]), may_split) for side in (0, 1)
        ]
        runs[0].root.execute()
        firsts = self._arrivals(runs[0])
        defined = Definedness(runs[0])
        world.integers.fits, world.touched = defined.fits, defined.touched
        if may_split:
            self._split_on_rows(runs[0])
        runs[1].root.execute()
        errors = {flag for run in runs for risk in run.risks for flag in risk.op.flags & EFFECTS}
        if len(errors) > 1 and not world.lessons.orders_errno:
            world.lessons.orders_errno = True
            raise Again
        arrivals = [firsts, self._arrivals(runs[1])]
        memory = Memory(runs, self._start.kept(runs), versions.no_alias)
        self._has_long_rows = any(
            memory.shapes[r.bases[0]].has_long_rows for r in memory.regions if len(r.bases) == 1
        )
        plain = Matcher(world, versions.reassociate)
        Safety(Deeds(runs, defined, plain)).check_counters()
        failures = []
        for matcher in self._matchers(runs, plain):
            try:
                invariants = self._compare(arrivals, memory, matcher, defined)
                break
            except NoProof as failure:
                failures.append(failure)
        else:
            raise failures[0]
        deeds = Deeds(runs, defined, matcher)
        Bounds(deeds, memory).check()
        Safety(deeds).check_data()
        Promises(runs, memory, versions.reassociate, versions.no_alias).check()
        return invariants

    def _arrivals(self, run: Run) -> list[Arrival]:
        found = [Arrival(run, stop) for stop in run.exits]
        found = [arrival for arrival in found if self._space.matters(may(arrival.condition))]
        for arrival in found:
            arrival.settle()
        return found

    def _matchers(self, runs: Sequence[Run], plain: Matcher) -> list[Matcher]:
        """One that keeps the order of sums, and one that does not, the likelier first."""
        reassociate = self._versions.reassociate
        if not any(_may_reorder(risk.op, reassociate) for run in runs for risk in run.risks):
            return [plain]
        free = Matcher(self._world, reassociate)
        free.heads = plain.heads
        free.reordered = Sums(free, reassociate).paired
        is_reduced = any(
            str(value.detail).startswith("vector.reduce") for value in runs[1].computed
        )
        return [free, plain] if is_reduced else [plain, free]

    def _split_on_rows(self, run: Run) -> None:
        """Sizes at which the rows of an array overlap are a case of their own."""
        space, parts = self._space, []
        for base in dict.fromkeys(
            access.base for access in run.accesses if access.stored is not None
        ):
            accesses = [access for access in run.accesses if access.base is base]
            if has_cells(self._world, shape := Shape(self._world, accesses), accesses):
                parts += (
                    [shape.invalid]
                    if space.matters(run.root.site.domain.subtract(shape.invalid))
                    else []
                )
        if space.matters(invalid := space.union(parts).coalesce()):
            raise Split(Truth(invalid.complement().coalesce(), invalid))

    def _compare(
        self,
        arrivals: Sequence[Sequence[Arrival]],
        memory: Memory,
        matcher: Matcher,
        defined: Definedness,
    ) -> Invariants:
        meetings = [
            meeting
            for second in arrivals[1]
            for meeting in self._meetings(arrivals[0], second, matcher)
        ]
        for region in memory.regions:
            if any(
                base.kind != "local" or self._start.outlives(base, arrivals)
                for base in region.bases
            ):
                final = region.final()
                self._require(
                    matcher,
                    final.terms,
                    self._space.identity.intersect_domain(final.where),
                    final.name,
                )
        invariants = dict(self.invariants)
        for first, second, where in meetings:
            pairs = self._space.narrowing(0, False).intersect_domain(
                self._space.narrowing(0, False).range() & where
            )
            for one, other, lanes, name in first.operands(second):
                self._require(matcher, (one, other), self._lanes(pairs, lanes), name)
            if first.event is None or first.event.detail != "return":
                points = first.stop, second.stop
                holds = partial(self._holds, matcher, pairs)
                invariants[points] = first.meet(
                    second, where, invariants.get(points), holds, matcher
                )
        return invariants

    def _lanes(self, pairs: isl.Map, count: int) -> isl.Map:
        space = self._space
        lanes = space.narrowing(0, True).range() & space.lanes(count)
        return (
            space.identity.intersect_domain(lanes).intersect_params(pairs.params())
            if count
            else pairs
        )

    def _holds(
        self, matcher: Matcher, pairs: isl.Map, first: Term, second: Term, lanes: int
    ) -> bool:
        return matcher.lost(first, second, self._lanes(pairs, lanes)).plain_is_empty()

    def _meetings(
        self, firsts: Sequence[Arrival], second: Arrival, matcher: Matcher
    ) -> Iterator[tuple[Arrival, Arrival, isl.Set]]:
        """Where the first version is whenever the second gets to this stop."""
        space, left = self._space, may(second.condition)
        origin = space.narrowing(0, False).range()
        for first in (first for first in firsts if first.is_like(second)):
            where = left & may(first.condition)
            terms = first.when(_THERE, NOTHING), second.when(_THERE, NOTHING)
            lost = matcher.lost(
                *terms, space.identity.intersect_domain(origin & where), whole=False
            )
            if space.matters(where := where.subtract(space.inputs(lost))):
                yield first, second, where
                left = left.subtract(where)
        if space.matters(left):
            raise NoProof(
                "control",
                f"the first version is not shown to get to {second.title} whenever the second does",
                second.line,
                space.examples(left),
            )

    def _require(
        self, matcher: Matcher, terms: tuple[Term, Term], pairs: isl.Map, name: str
    ) -> None:
        if not (lost := matcher.lost(*terms, pairs)).plain_is_empty():
            first, second, line = matcher.blame or (*terms, "")
            line = line or self._versions.functions[1].line
            how = (
                "other operands"
                if _described(first) == _described(second)
                else f"{_described(second)} where the first has {_described(first)}"
            )
            cause = "overlap" if " or " in name else "values"
            note = ", which may overlap," if cause == "overlap" else ""
            raise NoProof(
                cause,
                f"{name}{note} is not shown to be the same: here the second version has {how}",
                line,
                self._space.examples(lost.domain()),
            )


def _with(stops: Stops, side: int, more: set[str]) -> Stops:
    return (stops[0] | more, stops[1]) if side == 0 else (stops[0], stops[1] | more)


def _may_reorder(op: Op, reassociate: bool) -> bool:
    names = (
        "add ",
        "sub ",
        "mul ",
        "and ",
        "or ",
        "xor ",
        "icmp ",
        *(("fadd ", "fsub ", "fmul ", "fcmp ") if reassociate else ()),
    )
    return op.name.startswith(names)


def _described(term: Term) -> str:
    match term:
        case Op(name, (_, Pointer(base))) if name.startswith("load"):
            return f"what {base.name} held at the start"
        case Op(name, flags=flags):
            return f"`{' '.join([name.partition(' ')[0], *sorted(flags)])}`"
        case Input(name):
            return name
        case Pointer(base):
            return f"a cell of {base.name}"
        case Integer():
            return "a counter or size" if term.constant is None else "a constant"
    return "a condition"
