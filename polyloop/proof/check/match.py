"""Showing that two terms are equal at given pairs of points.

The terms are taken apart side by side. Where one goes on at an earlier point, the pair becomes a
claim, which is widened to the affine hull of all that has been asked of it. Each claim is checked
once more, taking the claims on earlier points as true. That is an induction on the order of
execution, so a bad guess can lose a proof but not make a wrong one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import islpy as isl

from polyloop import limits
from polyloop.nest.budget import OverBudget, tick
from polyloop.proof.check.heads import Heads
from polyloop.proof.model.scalars import EFFECTS
from polyloop.proof.model.space import coalesced
from polyloop.proof.model.terms import (
    NOTHING,
    UNDEFINED,
    Choice,
    Flow,
    Integer,
    Op,
    Pointer,
    Source,
    Term,
    Truth,
)
from polyloop.proof.model.world import World

Known = frozenset[tuple[Term, bool]]
"""The outcomes of tests at the very points that are compared."""

Pairing = tuple[list[tuple[Term, Term, isl.Map]], isl.Map]

COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor", "fadd", "fmul", "fmuladd", "fma"})
_SYMMETRIC = ("icmp eq", "fcmp oeq", "fcmp one", "fcmp uno")
REORDERING = frozenset({"reassoc", "nsz", "contract"})
_HULLS, _NARROWINGS, _COUNTERPARTS = 6, 3, 8


@dataclass(eq=False)
class _Claim:
    """That the terms are equal on the `hulls`, where both are computed, but for `lost`."""

    terms: tuple[Term, Term]
    lost: isl.Map
    hulls: list[isl.Map] = field(default_factory=list)
    checked: list[isl.Map] = field(default_factory=list)
    users: dict[_Claim, None] = field(default_factory=dict)
    losses: int = 0
    blame: tuple[Term, Term, str] | None = None


@dataclass
class _Step:
    """The pairs that are `lost`. The others are equal if the `claims` hold."""

    lost: isl.Map
    claims: list[tuple[_Claim, isl.Map]] = field(default_factory=list)
    blame: tuple[Term, Term, str] | None = None

    def __ior__(self, other: _Step) -> _Step:
        if not other.lost.plain_is_empty():
            self.lost, self.blame = self.lost | other.lost, self.blame or other.blame
        self.claims += other.claims
        return self


class Matcher:
    """`hints` has the pairs of points at which operations matched, by the loops around them.

    `reordered` may give the pairs of operands by which two operations are equal in another order.
    """

    def __init__(self, world: World, reassociate: bool) -> None:
        self.world, self.space, self.heads = world, world.space, Heads(world.space)
        self.waived = EFFECTS | (REORDERING if reassociate else frozenset())
        self.hints: dict[object, list[isl.Map]] = {}
        self.reordered: Callable[[Term, Term, isl.Map], Pairing | None] = lambda *_: None
        self.blame: tuple[Term, Term, str] | None = None
        self._none = isl.Map.empty(self.space.identity.get_space())
        self._claims: dict[tuple[Term, Term], _Claim] = {}
        self._queue: deque[_Claim] = deque()
        self._memo: dict[object, tuple[isl.Map, _Step]] = {}
        self._frozen: dict[Op, Op] = {}
        self._steps, self._line = 0, ""

    def lost(self, first: Term, second: Term, pairs: isl.Map, whole: bool = True) -> isl.Map:
        """The pairs that are not shown equal. If they are only wanted as a `whole`, just some."""
        root = _Claim((first, second), self._none, [pairs])
        self._queue.appendleft(root)
        while self._queue and not (whole and not root.lost.plain_is_empty()):
            claim = self._queue.popleft()
            self._check(claim, claim is root)
        root.hulls, self.blame = [], root.blame
        return root.lost

    def _check(self, claim: _Claim, is_root: bool) -> None:
        step, self._memo, self._line = _Step(self._none), {}, ""
        for hull in claim.hulls:
            if not any(hull is done for done in claim.checked):
                pairs = hull if is_root else self._within(claim.terms, hull)
                step |= self.match(
                    *claim.terms, pairs.subtract(claim.lost) if claim.losses else pairs, frozenset()
                )
        claim.checked = list(claim.hulls)
        for other, pairs in step.claims:
            other.users[claim] = None
            self._widen(other, pairs)
        if self.space.matters(step.lost.domain()):
            claim.losses += 1
            claim.lost, claim.blame = coalesced(claim.lost | step.lost), claim.blame or step.blame
            if claim.losses > _NARROWINGS and not is_root:
                claim.lost = isl.Map.universe(claim.lost.get_space()).intersect_params(
                    claim.lost.params().remove_divs()
                )
                claim.lost = (
                    claim.lost
                    if claim.losses <= 2 * _NARROWINGS
                    else isl.Map.universe(claim.lost.get_space())
                )
            for user in claim.users:
                user.checked = []
                self._enqueue(user, first=True)

    def _enqueue(self, claim: _Claim, first: bool = False) -> None:
        if claim not in self._queue:
            (self._queue.appendleft if first else self._queue.append)(claim)

    def _within(self, terms: tuple[Term, Term], hull: isl.Map) -> isl.Map:
        first, second = (term.site.domain if term.site else self.space.everywhere for term in terms)
        return hull.intersect_domain(first).intersect_range(second)

    def _widen(self, claim: _Claim, pairs: isl.Map) -> None:
        """Hulls are kept apart where joining them would let go of which point belongs to which."""
        for piece in map(isl.Map.from_basic_map, pairs.get_basic_maps()):
            if any(piece.is_subset(hull) for hull in claim.hulls):
                continue
            own = hull_of(piece)
            own = own if _is_function(own) else hull_of(self._within(claim.terms, piece))
            is_loose = not _is_function(own) or len(claim.hulls) >= _HULLS
            for at, hull in enumerate(claim.hulls):
                if _is_function(joined := hull_of(hull | own)) or is_loose:
                    claim.hulls[at] = joined
                    break
            else:
                claim.hulls.append(own)
            self._enqueue(claim)

    def match(self, first: Term, second: Term, pairs: isl.Map, known: Known) -> _Step:
        if known:
            first, second = self._decided(first, known), self._decided(second, known)
            own = {first, second, *self.heads.tests(first), *self.heads.tests(second)}
            known = frozenset(pair for pair in known if pair[0] in own)
        if (
            first is UNDEFINED
            or second is NOTHING
            or (
                first is second
                and not first.site
                and not isinstance(first, Integer | Pointer | Truth | Choice)
            )
        ):
            return _Step(self._none)
        if (earlier := self._memo.get((first, second, known))) and (
            earlier[0] is pairs or earlier[0].plain_is_equal(pairs)
        ):
            return _Step(
                earlier[1].lost,
                list({id(c[1]): c for c in earlier[1].claims}.values()),
                earlier[1].blame,
            )
        tick()
        self._steps += 1
        if self._steps > limits.PROOF_STEPS:
            raise OverBudget
        outer = self._line
        self._line = (second.site and second.site.line) or outer
        step = self._compare(first, second, pairs, known)
        if not step.lost.plain_is_empty():
            step.lost = self._none if step.lost.is_empty() else step.lost
            step.blame = step.blame or (first, second, self._line)
        self._line, self._memo[first, second, known] = outer, (pairs, step)
        return _Step(step.lost, list(step.claims), step.blame)

    def _decided(self, term: Term, known: Known) -> Term:
        while True:
            test = term.test if isinstance(term, Choice) else term
            outcome = next((way for way in (True, False) if (test, way) in known), None)
            if outcome is None:
                return term
            if not isinstance(term, Choice):
                return self.world.true if outcome else self.world.false
            term = term.then if outcome else term.otherwise

    def _compare(self, first: Term, second: Term, pairs: isl.Map, known: Known) -> _Step:
        if isinstance(first, Flow) or isinstance(second, Flow):
            return self._follow(first, second, pairs, known)
        if first.site and second.site:
            for key in ((first, second), (first.site.loops, second.site.loops)):
                seen = self.hints.setdefault(key, [])
                seen += [] if seen and seen[-1] is pairs else [pairs]
        if (found := self.reordered(first, second, pairs)) is not None:
            step = _Step(self._none)
            for one, other, own in found[0]:
                step |= self._claim(one, other, own)
            return (
                _Step(found[1], step.claims)
                if step.lost.plain_is_empty()
                else _Step(pairs, [], step.blame)
            )
        if isinstance(first, Choice) or isinstance(second, Choice):
            return self._split(first, second, pairs, known)
        if (
            isinstance(second, Op)
            and second.name.startswith("freeze ")
            and getattr(first, "name", "") != second.name
        ):
            return self.match(first, second.operands[0], pairs, known)
        if isinstance(first, Op) != isinstance(second, Op):
            first, second = (self.world.definition(term) or term for term in (first, second))
        if isinstance(first, Op) and isinstance(second, Op):
            return self._operations(first, second, pairs, known)
        equal = self.equal_pairs(first, second, pairs)
        return _Step(self._none if equal is pairs else pairs.subtract(equal))

    def equal_pairs(self, first: Term, second: Term, pairs: isl.Map) -> isl.Map:
        """Of terms that follow from the counters."""
        match first, second:
            case Integer(), Integer() if first.constant is not None and second.constant is not None:
                return pairs if first.constant == second.constant else self._none
            case Integer(), Integer():
                return self.world.algebra.equal_pairs(first.value, second.value, pairs)
            case Pointer(), Pointer() if first.base is second.base:
                return self.world.algebra.equal_pairs(first.offset, second.offset, pairs)
            case Op(), Integer():
                return pairs.intersect_domain(self._holding(first, second))
            case Integer(), Op():
                return pairs.intersect_range(self._holding(second, first))
            case Truth(), Truth():
                yes = pairs.intersect_domain(first.yes).intersect_range(second.yes)
                return yes | pairs.intersect_domain(first.otherwise).intersect_range(
                    second.otherwise
                )
        return self._none

    def _holding(self, load: Op, number: Integer) -> isl.Set:
        """The points at which a load from a constant table gives this constant."""
        space, pointer, size = self.space, load.operands[-1], number.bits // 8
        if (
            load.name != f"load {size}"
            or not isinstance(pointer, Pointer)
            or len(pointer.offset) > 1
            or number.constant is None
        ):
            return space.nowhere
        cells = enumerate(pointer.base.contents(size))
        same = (
            at
            for at, bits in cells
            if bits is not None and (bits - number.constant) % 256**size == 0
        )
        return space.union(pointer.offset[()].eq_set(space.constant(at * size)) for at in same)

    def _operations(self, first: Op, second: Op, pairs: isl.Map, known: Known) -> _Step:
        if first.name.startswith("freeze ") and (
            self._frozen.setdefault(first, second) is not second or not pairs.is_single_valued()
        ):
            return _Step(pairs)
        if not self._is_alike(first, second):
            return _Step(pairs)

        def in_order(operands: tuple[Term, ...]) -> _Step:
            step = _Step(self._none)
            for one, other in zip(first.operands, operands, strict=True):
                step |= self.match(one, other, pairs, known)
                if step.lost is pairs or (
                    not step.lost.plain_is_empty() and pairs.is_subset(step.lost)
                ):
                    return _Step(pairs, [], step.blame)
            return step

        orders = [second.operands]
        if first.name.partition(" ")[0] in COMMUTATIVE or first.name.startswith(_SYMMETRIC):
            orders.append((second.operands[1], second.operands[0], *second.operands[2:]))
        return self._best(map(in_order, orders), pairs)

    def _is_alike(self, first: Op, second: Op) -> bool:
        return (
            first.name == second.name
            and len(first.operands) == len(second.operands)
            and second.flags <= first.flags | self.waived
        )

    def _best(self, attempts: Iterator[_Step], pairs: isl.Map) -> _Step:
        """A pair is equal if any attempt shows that."""
        best = _Step(pairs)
        for step in attempts:
            if not self.space.matters(step.lost.domain()):
                return _Step(self._none, step.claims)
            if step.lost is not pairs:
                best = _Step(best.lost & step.lost, best.claims + step.claims, step.blame)
                if best.lost.is_empty():
                    return best
            best.blame = best.blame or step.blame
        return best

    def _split(self, first: Term, second: Term, pairs: isl.Map, known: Known) -> _Step:
        """On a test of either, together with the other's test of the same thing if it has one."""
        is_first = isinstance(first, Choice)
        own, other = (first, second) if is_first else (second, first)
        assert isinstance(own, Choice)

        def on(*tests: Term) -> _Step:
            step = _Step(self._none)
            if tests[1:]:
                step = self.match(tests[not is_first], tests[is_first], pairs, known)
            rest = pairs if step.lost.plain_is_empty() else pairs.subtract(step.lost)
            for outcome in (True, False):
                if rest.is_empty() or step.lost is pairs:
                    return _Step(pairs, [], step.blame)
                arm = self.match(first, second, rest, known | {(test, outcome) for test in tests})
                if arm.lost is pairs:
                    return _Step(pairs, [], arm.blame)
                step |= arm
            return step

        decided = {test for test, _ in known}
        is_test = isinstance(other, Op) and other.name.endswith(" i1")
        others = (
            [other]
            if is_test
            else [test for test in self.heads.tests(other) if test not in decided]
        )
        others = [] if own.test in others and not own.test.site else others[:_COUNTERPARTS]
        return self._best(
            (on(own.test, *more) for more in [*([test] for test in others), []]), pairs
        )

    def _follow(self, first: Term, second: Term, pairs: isl.Map, known: Known) -> _Step:
        step = _Step(self._none)
        for one in self.heads.of(first):
            near = _forward(pairs, one, isl.Map.intersect_domain, isl.Map.apply_domain)
            for other in () if near.is_empty() else self.heads.of(second):
                own = _forward(near, other, isl.Map.intersect_range, isl.Map.apply_range)
                if own.is_empty():
                    continue
                if one.move is None and other.move is None:
                    step |= self.match(one.term, other.term, own, known)
                    continue
                # What is known is lost at another point. So it may be better not used at this one.
                plain = one.term, other.term
                decided = tuple(
                    h.term if h.move is not None else self._decided(h.term, known)
                    for h in (one, other)
                )
                is_open = decided != plain and all(isinstance(term, Choice) for term in plain)
                ways = [*([plain] if is_open else []), decided]
                later = (self._later(terms, (one, other), own, pairs) for terms in ways)
                step |= self._best(later, pairs) if is_open else next(later)
        if not step.lost.plain_is_empty() and pairs.is_subset(step.lost):
            return _Step(pairs, [], step.blame)
        return step

    def _later(
        self, terms: Sequence[Term], heads: tuple[Source, Source], moved: isl.Map, pairs: isl.Map
    ) -> _Step:
        """The claim on the heads of a pair, at least one of which is at another point."""
        one, other = (
            self.heads.narrowing(t).intersect_domain(h.where) if h.move is None else h.move
            for h, t in zip(heads, terms, strict=True)
        )
        moved = moved.apply_domain(one) if heads[0].move is None else moved
        step = self._claim(
            terms[0], terms[1], moved.apply_range(other) if heads[1].move is None else moved
        )
        if not step.lost.plain_is_empty():
            step.lost = pairs & one.apply_range(step.lost).apply_range(other.reverse())
        return step

    def _claim(self, first: Term, second: Term, pairs: isl.Map) -> _Step:
        """What cannot go on for ever is compared at once."""
        closed = [self.heads.is_closed(term) for term in (first, second)]
        is_plain = not isinstance(first, Choice | Flow) and not isinstance(second, Choice | Flow)
        is_unlike = is_plain and not (
            isinstance(first, Op) and isinstance(second, Op) and first.name == second.name
        )
        if all(closed) or first is UNDEFINED or second is NOTHING or (is_unlike and any(closed)):
            return self.match(first, second, self._within((first, second), pairs), frozenset())
        if is_unlike and not getattr(second, "name", "").startswith("freeze "):
            return _Step(
                pairs, [], (first, second, (second.site and second.site.line) or self._line)
            )
        claim = self._claims.setdefault((first, second), _Claim((first, second), self._none))
        if not claim.losses or (lost := pairs & claim.lost).is_empty():
            return _Step(self._none, [(claim, pairs)])
        return _Step(lost, [(claim, pairs.subtract(lost))], claim.blame)


def _forward(
    pairs: isl.Map,
    head: Source,
    cut: Callable[[isl.Map, isl.Set], isl.Map],
    move: Callable[[isl.Map, isl.Map], isl.Map],
) -> isl.Map:
    if head.move is not None:
        return move(pairs, head.move)
    return pairs if head.where.plain_is_universe() else cut(pairs, head.where)


def hull_of(pairs: isl.Map) -> isl.Map:
    """With no division, unless only that tells which point belongs to which."""
    hull = pairs.affine_hull()
    plain = isl.Map.from_basic_map(hull.remove_divs())
    if (
        hull.dim(isl.dim_type.div)
        and not _is_function(plain)
        and _is_function(whole := isl.Map.from_basic_map(hull))
    ):
        return whole
    return plain


def _is_function(hull: isl.Map) -> bool:
    return bool(hull.is_injective() or hull.is_single_valued())
