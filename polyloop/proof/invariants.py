"""What holds where two stretches meet: equal memory, equal values, and bounds on integers.

It starts as all that holds when control first gets there, and loses what a later arrival breaks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import permutations, product

import islpy as isl

from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.proof.check.match import Matcher
from polyloop.proof.check.safety import may_poison
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.live import liveness
from polyloop.proof.model.choices import choose
from polyloop.proof.model.conditions import either, may
from polyloop.proof.model.integers import HUGE
from polyloop.proof.model.polynomial import is_affine
from polyloop.proof.model.run import Run
from polyloop.proof.model.space import fixed
from polyloop.proof.model.terms import (
    NOTHING,
    UNDEFINED,
    Integer,
    Site,
    Term,
    Truth,
)

Named = tuple[int, Value] | None
"""A value of one version, or zero."""
_ORDERED = 16


@dataclass(frozen=True)
class Invariant:
    """In each of the `orders`, the first plus the number is at most the second."""

    equal: frozenset[tuple[Value, Value]] = frozenset()
    orders: frozenset[tuple[Named, int, Named]] = frozenset()


def number_of(run: Run, term: Term, domain: isl.Set | None = None) -> isl.PwAff | None:
    site = run.root.site if domain is None else Site(domain)
    term = run.world.data(term, site)
    return term.value[()] if isinstance(term, Integer) and is_affine(term.value) else None


class Arrival:
    """One version at the end of a stretch, just before it enters the block `stop`."""

    def __init__(self, run: Run, stop: str) -> None:
        self.run, self.stop, self._world = run, stop, run.world
        self.condition = reduce(either, (run.root.edge(source, stop) for source in run.exits[stop]))
        self.event = run.function.blocks[stop].event
        self.line = run.function.line_of(stop)
        self.title = f"this {self.event.detail.split(',')[0]}" if self.event else "this loop"
        self._live = liveness(run.function)
        self.value = cache(self._value)
        self._is_exact = True

    def settle(self) -> None:
        """Compute all that is handed on, so that it is checked with the rest."""
        for value in (*(self.event.operands if self.event else ()), *self._live.leaves(self.stop)):
            if value is not self.event:
                self.value(value)

    def _site(self, lanes: int) -> Site:
        return replace(self.run.root.site_at(may(self.condition), lanes), line=self.line)

    def _value(self, value: Value) -> Term:
        root, site = self.run.root, self._site(value.lanes)
        is_own = value.block == self.stop and value.opcode == "phi"
        term = root.merged(value, self.run.exits[self.stop], site) if is_own else root.value(value)
        may_be_poison = not (self.run.side or self.run.function.is_c) and value.opcode == "phi"
        if may_be_poison and isinstance(term, Integer) and is_affine(term.value):
            # An overflow that nothing has used yet has left a number that is out of range.
            plain = Integer(term.bits, term.value, -HUGE, HUGE)
            if (
                wrapped := self._world.integers.view(plain, not term.unsigned or term.signed, site)
            ) and wrapped.value is not term.value:
                term, self._is_exact = wrapped, False
        return self._world.data(term, site)

    def step(self, value: Value) -> int:
        """What the loop that starts here plainly adds to a phi."""
        sums = (own for own in value.operands if own.opcode == "add" and own.operands[0] is value)
        steps = (own.operands[1].detail for own in sums if own.operands[1].opcode == "constant")
        return next(steps, 0) if value.opcode == "phi" and value.block == self.stop else 0

    def when(self, term: Term, otherwise: Term, lanes: int = 0) -> Term:
        is_plain = isinstance(self.condition, Truth)
        return (
            term
            if is_plain
            else choose(self._world, self.condition, term, otherwise, self._site(lanes))
        )

    def is_like(self, second: Arrival) -> bool:
        if self.event and second.event:
            is_alike = (
                self.event.detail == second.event.detail and self.event.type == second.event.type
            )
            return (
                is_alike
                and second.event.flags <= self.event.flags
                and len(self.event.operands) == len(second.event.operands)
            )
        first, other = self.run.function, second.run.function
        is_promised = set(other.promises.get(second.stop, ())) <= set(
            first.promises.get(self.stop, ())
        )
        return (
            not (self.event or second.event)
            and is_promised
            and other.shared[second.stop] <= first.shared[self.stop]
        )

    def _pair(self, second: Arrival, one: Term, other: Term, lanes: int) -> tuple[Term, Term, int]:
        return self.when(one, UNDEFINED, lanes), second.when(other, NOTHING, lanes), lanes

    def operands(self, second: Arrival) -> Iterator[tuple[Term, Term, int, str]]:
        """Those of the two events."""
        if self.event and second.event:
            name = "the result" if self.event.detail == "return" else f"an operand of {self.title}"
            for one, other in zip(self.event.operands, second.event.operands, strict=True):
                yield *self._pair(second, self.value(one), second.value(other), one.lanes), name

    def meet(
        self,
        second: Arrival,
        where: isl.Set,
        before: Invariant | None,
        holds: Callable[[Term, Term, int], bool],
        matcher: Matcher,
    ) -> Invariant:
        """What holds at the two stops, of all that held `before`."""
        sides = self, second
        leaves = [[v for v in own._live.leaves(own.stop) if v is not own.event] for own in sides]

        def is_doubtful(own: Arrival, value: Value) -> bool:
            cone = matcher.heads.cone(own.value(value))
            return any(
                term is UNDEFINED
                or (own is second and not own.run.function.is_c and may_poison(term))
                for term in cone
            )

        def is_equal(one: Value, other: Value) -> bool:
            terms = self.value(one), second.value(other)
            if one.type != other.type:
                numbers = [term for term in terms if isinstance(term, Integer) and term.signed]
                if len(numbers) < 2 or min(bits_of(one.type), bits_of(other.type)) < 2:
                    return False
            return holds(*self._pair(second, *terms, one.lanes))

        candidates = [pair for pair in product(*leaves) if before is None or pair in before.equal]
        equal: list[tuple[Value, Value]] = []
        for one, other in sorted(candidates, key=lambda pair: pair[0].name != pair[1].name):
            # What is undefined can be taken for any value, but not for two.
            is_taken = any(one is own for own, _ in equal) and is_doubtful(self, one)
            equal += [(one, other)] if not is_taken and is_equal(one, other) else []
        for value in set(leaves[1]) - {other for _, other in equal}:
            if is_doubtful(second, value):
                raise NoProof("undefined", f"{value.name} may have no value", second.line)
        named: list[Named] = [None]
        for side, own in enumerate(sides):
            values = dict.fromkeys(
                [
                    *leaves[side],
                    *(own._live.live(own.stop) if own._is_exact else ()),
                    *own._live.limits(own.stop),
                ]
            )
            named += [(side, v) for v in values if bits_of(v.type) > 1 and v is not own.event][
                :_ORDERED
            ]
        space = self._world.space
        numbers = {
            n: number_of(sides[n[0]].run, sides[n[0]].value(n[1]), where)
            if n
            else space.constant(0)
            for n in named
        }

        def gaps(low: Named, high: Named) -> set[int]:
            """Two counters may stay the same distance apart."""
            one, other = numbers[low], numbers[high]
            own = None if one is None or other is None else fixed(other.sub(one).gist(where))
            if own is None:
                return {0, 1}
            # No bound that holds only before a counter's first step is worth a try.
            steps = [sides[n[0]].step(n[1]) if n else 0 for n in (low, high)]
            return {0, 1, own} if steps[0] <= steps[1] else {0, 1} - {own}

        orders = (
            before.orders
            if before
            else [(a, gap, b) for a, b in permutations(named, 2) for gap in gaps(a, b)]
        )

        def is_ordered(low: Named, gap: int, high: Named) -> bool:
            one, other = numbers.get(low), numbers.get(high)
            return (
                one is not None
                and other is not None
                and not space.matters(where & one.add(space.constant(gap)).gt_set(other))
            )

        return Invariant(
            frozenset(equal), frozenset(order for order in orders if is_ordered(*order))
        )
