"""Which instances of two statements may run at once, on two threads or in two lanes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import islpy as isl

from polyloop.analysis.dependences import precedes
from polyloop.analysis.schedules import Numbering
from polyloop.errors import Unknown
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Counter, Statement
from polyloop.nest.team import SharedLoop, Team, Threads
from polyloop.tree.expr import Var, symbols
from polyloop.tree.threads import Pragma


@dataclass(frozen=True)
class Pairs:
    """No pair outside `possible` ever runs at once. Each in `sure` does, in some legal run."""

    possible: isl.Map
    sure: isl.Map
    doubt: str = "only some schedules may run both at once"

    def without(self, surely_apart: isl.Map, maybe_apart: isl.Map | None = None) -> Pairs:
        apart = surely_apart if maybe_apart is None else surely_apart | maybe_apart
        return replace(self, possible=self.possible - surely_apart, sure=self.sure - apart)

    def doubted(self, doubt: str) -> Pairs:
        return Pairs(self.possible, isl.Map.empty(self.sure.get_space()), doubt)


def _all(first: Statement, second: Statement) -> isl.Map:
    spaces = (isl.Set.universe(s.domain.get_space()) for s in (first, second))
    return isl.Map.from_domain_and_range(*spaces)


def _on(value: isl.PwAff, statement: Statement) -> isl.PwAff:
    return sets.on_domain(value, statement.name, statement.counters)


def _where(where: isl.Set, statement: Statement) -> isl.Set:
    return sets.domain_of(where, statement.name, statement.counters)


def _equal(first: Statement, second: Statement, values: Sequence[isl.PwAff]) -> isl.Map:
    pairs = _all(first, second)
    for value in values:
        pairs &= _on(value, first).eq_map(_on(value, second))
    return pairs


def _agree(first: Statement, second: Statement, counters: Sequence[Counter]) -> isl.Map:
    return _equal(first, second, [sets.variable(counter.key) for counter in counters])


def _but(counters: Sequence[Counter], *others: Counter) -> list[Counter]:
    return [counter for counter in counters if counter not in others]


def _earlier(first: Statement, second: Statement, *ignored: Counter) -> isl.Map:
    """In the order of the source, as if these loops were not there."""
    first, second = (
        replace(s, source=tuple(pair for pair in s.source if pair[0] not in ignored))
        for s in (first, second)
    )
    return precedes(first, second)


class Concurrency:
    """Raises `Unknown` if the threads of a team may not all meet the same constructs."""

    def __init__(self, model: Threads) -> None:
        self.model, self._build = model, sets.in_this_build(model.nest)
        self.numbering = {loop: Numbering(model.nest, loop) for loop in model.loops}
        self._sets = cache(self._schedule)
        shared = [(p, s) for p, s in model.entries.items() if p.needs_team]
        shared += [(loop.pragma, loop.top) for loop in model.loops if loop.pragma.shares_work]
        for pragma, statement in shared:
            if (team := self.team(statement)) and not self._is_uniform(statement, team):
                raise Unknown(f"the threads may not all meet {pragma} in the same way")

    def _is_uniform(self, statement: Statement, team: Team) -> bool:
        at, own = statement.counters.index(team.thread), statement.domain
        thread, size = sets.variable(team.thread.key), sets.variable(team.size)
        every = _where(thread.nonneg_set() & thread.lt_set(size), statement)
        return (own.eliminate(sets.SET, at, 1) & every).intersect_params(self._build).is_subset(own)

    def team(self, statement: Statement) -> Team | None:
        return next((team for team in self.model.teams if team.thread in statement.counters), None)

    def loops(self, statement: Statement, word: str) -> list[SharedLoop]:
        """Those under `for`, or under `simd`, of which it is part of an iteration."""
        found = (loop for loop in self.model.loops if word in loop.pragma.words)
        return [loop for loop in found if loop.counters[-1] in statement.counters]

    def around(self, statement: Statement, word: str) -> list[Pragma]:
        return [p for p in self.model.pragmas if p.words == (word,) and p.holds(statement.origin)]

    def _schedule(self, statement: Statement) -> tuple[isl.Set, isl.Set]:
        """Its instances that a thread may run, and those that it runs in a legal schedule."""
        team, loops = self.team(statement), self.loops(statement, "for")
        if not (team and loops):
            return (isl.Set.universe(statement.domain.get_space()),) * 2
        own = self.numbering[loops[0]]
        return _where(own.allowed(team), statement), _where(own.sure(team), statement)

    def _limited(self, pairs: Pairs, first: Statement, team: Team) -> Pairs:
        """To the sizes of the team that `if` and `num_threads` allow."""
        allowed = team.allowed
        where = sets.in_counters(allowed.domain, allowed.counters) if allowed else sets.NOWHERE
        instances = _where(where, first)
        is_open = any("concurrent" in pragma.flags for pragma in self.model.pragmas)
        possible = pairs.possible if is_open else pairs.possible.intersect_domain(instances)
        pairs = replace(pairs, possible=possible, sure=pairs.sure.intersect_domain(instances))
        is_data = allowed and (allowed.accesses or allowed.guards) and team.pragma.is_limited
        return pairs.doubted("the number of threads rests on data") if is_data else pairs

    def on_threads(self, first: Statement, second: Statement, among: isl.Map) -> Pairs | None:
        """Each two instances count once, with the one that comes first in the source as `first`."""
        team = self.team(first)
        if team is None or team is not self.team(second):
            return None
        thread, order = team.thread, _earlier(first, second, team.thread)
        if first is second:
            order |= _agree(first, first, _but(first.counters, thread))
        outer = first.counters[: first.counters.index(thread)]
        among = (among & order & _agree(first, second, outer)) - _agree(first, second, [thread])
        pairs = Pairs(among, among)
        for step in (self._shared_work, self._barriers, self._schedules, self._ordered):
            tick()
            if pairs.possible.is_empty():
                return None
            pairs = step(pairs, first, second, team)
        return self._limited(pairs, first, team)

    def _same_turn(self, first: Statement, second: Statement, pragma: Pragma) -> isl.Map:
        """The pairs for which the team has met the construct equally often."""
        threads = (team.thread for team in self.model.teams)
        return _agree(first, second, _but(self.model.entries[pragma].counters, *threads))

    def _shared_work(self, pairs: Pairs, first: Statement, second: Statement, _: Team) -> Pairs:
        """One thread runs a whole `single`, section or chunk."""
        copying = [self.model.copying.get(s, (None, ""))[0] for s in (first, second)]
        if (own := copying[0]) and own is copying[1] and own.words != ("simd",):
            return pairs.without(self._same_turn(first, second, own))
        for word in ("single", "section"):
            for pragma in set(self.around(first, word)) & set(self.around(second, word)):
                pairs = pairs.without(self._same_turn(first, second, pragma))
        for loop in set(self.loops(first, "for")) & set(self.loops(second, "for")):
            own_loop, turn = self.numbering[loop], self._same_turn(first, second, loop.pragma)
            together = turn & _equal(first, second, own_loop.chunk)
            pairs = pairs.without(together, None if own_loop.is_known else turn)
        return pairs

    def _barriers(self, pairs: Pairs, first: Statement, second: Statement, team: Team) -> Pairs:
        for barrier in team.barriers:
            tick()
            before = _earlier(first, barrier, team.thread) & _agree(first, barrier, [team.thread])
            before, after = (
                before.intersect_range(barrier.domain),
                _earlier(barrier, second, team.thread),
            )
            maybe = before.apply_range(after)
            if not (maybe & pairs.possible).is_empty():
                surely = before.apply_range(after & self._implied(barrier, second, team))
                pairs = pairs.without(surely, maybe)
                if barrier.guards:
                    pairs = replace(pairs, doubt="data decides whether a barrier lies between")
        return pairs

    def _implied(self, barrier: Statement, later: Statement, team: Team) -> isl.Map:
        """The pairs in which, if the later one runs, the barrier's tests on data have passed."""
        pairs = _all(barrier, later)
        if not set(barrier.guards) <= set(later.guards):
            return isl.Map.empty(pairs.get_space())
        flags = {Var(symbol) for guard in barrier.guards for symbol in symbols(guard)}
        for array in (access.array for access in barrier.accesses if access.array.root in flags):
            pairs &= _agree(barrier, later, _but(array.private or (), team.thread))
        return pairs

    def _schedules(self, pairs: Pairs, first: Statement, second: Statement, team: Team) -> Pairs:
        loops = [*self.loops(first, "for"), *self.loops(second, "for")]
        if not loops:
            return pairs
        (may, can), (other_may, other_can) = self._sets(first), self._sets(second)
        possible = pairs.possible.intersect_domain(may).intersect_range(other_may)
        if possible.is_empty():
            return Pairs(possible, possible)
        sure = pairs.sure.intersect_domain(can).intersect_range(other_can)
        if loops[1:] and loops[0] is loops[1] and self._is_open(loops[0], team):
            sure |= pairs.sure & self._same_turn(first, second, loops[0].pragma)
        pairs = replace(pairs, possible=possible, sure=sure)
        if loops[1:] and (same := self._same_thread(first, second, *loops)) is not None:
            pairs = pairs.without(same)
        return pairs

    def _is_open(self, loop: SharedLoop, team: Team) -> bool:
        """Whether any two iterations can meet, and it matters not on which threads."""
        if self.numbering[loop].trips or team.pragma.threads or self.model.names_threads:
            return False
        return self.numbering[loop].parts_all

    def _same_thread(
        self, first: Statement, second: Statement, loop: SharedLoop, other: SharedLoop
    ) -> isl.Map | None:
        """Two static schedules that are alike give the same iterations to the same thread."""
        own, others = self.numbering[loop], self.numbering[other]
        for each in (loop, other):
            pragma = each.pragma
            is_moved = "concurrent" in pragma.flags or "simd" in pragma.words
            if pragma.schedule != "static" or each.is_guess or is_moved or each.chunk != loop.chunk:
                return None
        if not (own.number and own.trips and others.number and others.trips):
            return None
        mine, theirs = (sets.floor_divided(n, loop.chunk or 1) for n in (own.number, others.number))
        pairs = _on(mine, first).eq_map(_on(theirs, second))
        lengths = _on(own.trips, first).eq_map(_on(others.trips, second))
        return pairs if loop.chunk else pairs & lengths

    def _ordered(self, pairs: Pairs, first: Statement, second: Statement, _: Team) -> Pairs:
        """`ordered` puts what an iteration does up to it before what later ones do from it on."""
        regions = [p for p in self.model.pragmas if p.orders("threads")]
        loops = set(self.loops(first, "for")) & set(self.loops(second, "for"))
        if not regions:
            return pairs
        pairs = replace(pairs, doubt="`ordered` may keep the accesses apart")
        if not loops:
            return pairs.doubted(pairs.doubt)
        loop = loops.pop()
        turn = self._same_turn(first, second, loop.pragma)
        regions = [region for region in regions if loop.pragma.holds(region.origin)]
        for earlier in regions:
            for later in regions:
                if earlier.holds(first.origin) and later.holds(second.origin):
                    return pairs.without(turn).doubted(pairs.doubt)
        is_after = all(region.origin.end <= first.origin.start for region in regions)
        is_before = all(second.origin.start < region.origin.start for region in regions)
        number = self.numbering[loop].number
        if not (number and (is_after or is_before)):
            return pairs.doubted(pairs.doubt)
        following = _on(sets.shifted(number, 1), first).eq_map(_on(number, second))
        return replace(pairs, sure=pairs.sure & turn & following)

    def at_first(self, first: Statement, second: Statement, pairs: isl.Map) -> isl.Map:
        """Those in which two threads each run their first iteration of one loop."""
        team = self.team(first)
        for loop in set(self.loops(first, "for")) & set(self.loops(second, "for")) if team else ():
            assert team
            where = self.numbering[loop].firsts(team)
            pairs = pairs.intersect_domain(_where(where, first))
            turn = self._same_turn(first, second, loop.pragma)
            return pairs.intersect_range(_where(where, second)) & turn
        return isl.Map.empty(pairs.get_space())

    def in_lanes(
        self, first: Statement, second: Statement, among: isl.Map, is_forward: bool
    ) -> Iterator[Pairs]:
        """`is_forward` tells whether the first access stands before the second in the body."""
        for loop in (own for own in self.loops(first, "simd") if own in self.loops(second, "simd")):
            pragma, own = loop.pragma, self.numbering[loop]
            outer = first.counters[: first.counters.index(loop.counters[0])]
            near = among & precedes(first, second) & _agree(first, second, outer)
            near -= _agree(first, second, loop.counters)
            if pragma.safelen and own.number:
                limit = _on(sets.shifted(own.number, pragma.safelen), first)
                near &= limit.gt_map(_on(own.number, second))
            pairs = Pairs(near, near, "the lanes may keep the order of the accesses")
            if "concurrent" not in pragma.flags:
                in_step = _earlier(first, second, *loop.counters)
                if first is second and is_forward:
                    in_step |= _agree(first, first, _but(first.counters, *loop.counters))
                pairs = pairs.without(in_step if is_forward else near - near, in_step)
            if pragma.safelen and not own.number:
                pairs = pairs.doubted("the iterations of the collapsed loops are not numbered")
            yield self._in_one_chunk(pairs, first, second)

    def _in_one_chunk(self, pairs: Pairs, first: Statement, second: Statement) -> Pairs:
        """The lanes of a vector belong to one thread. A team of one runs all shared work."""
        team = self.team(first)
        if team is None:
            return pairs
        for loop in self.loops(first, "for"):
            sure = pairs.sure.intersect_params(sets.fixing({team.size: 1}))
            if loop.pragma.chunk and "simd" in loop.pragma.words:
                sure &= _equal(first, second, self.numbering[loop].chunk)
            pairs = replace(pairs, sure=sure)
        return self._limited(pairs, first, team)
