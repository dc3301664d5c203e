"""Holding all that LLVM says and does about one function against the exact answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from heapq import nsmallest
from itertools import combinations_with_replacement
from math import inf, prod

from polyloop.api.nest import Nest
from polyloop.auditing.answers import Answer
from polyloop.auditing.causes import cause_of
from polyloop.auditing.claims import Claim
from polyloop.auditing.evidence import Evidence, evidence
from polyloop.auditing.gains import of_orders
from polyloop.auditing.pairs import Accesses, Site, or_reason
from polyloop.auditing.places import Places
from polyloop.auditing.results import Audited, AuditedLoop, AuditedPair, Cause, Miss, SwapVerdict
from polyloop.auditing.rewritten import Order, Rewritten
from polyloop.auditing.swaps import Merit, Subject
from polyloop.auditing.vectors import Lanes
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import Refused
from polyloop.interpret.interpreter import Inputs
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.code import Routine
from polyloop.measure.replay import Crash
from polyloop.processes import isolated, renew
from polyloop.search.orders.drivers import Ranked

Ranking = Callable[[Nest], Sequence[Ranked]]
_Analyses = tuple[tuple[AuditedPair, ...], int, tuple[AuditedLoop, ...]]
"""Of one nest: the pairs that were judged, how many were not, and its innermost loops."""

MOST_PAIRS = 100
"""Of a nest in compiled code, where unrolling and inlining can make a hundred thousand."""

_LARGE = 40
"""Loads and stores. A function with more is analysed nest by nest."""

_FEW_PAIRS = 20
"""Pairs of loads, and pairs that leave the nest, are judged only to make up this number."""

_TOO_MANY = f"it has over {MOST_PAIRS} pairs of accesses; --function lifts this limit"
_LOST = "isl did not finish the analysis of this function"


@dataclass(frozen=True)
class Asked:
    """What `opt` has to say of a function. A text stands for a pass that did not run."""

    answers: Sequence[Answer | None]
    run: Rewritten | Crash | str
    claims: Mapping[str, Claim]


@dataclass(frozen=True)
class _Swap:
    """`places` has the old place of each loop in the new order.

    The miss is in the model `part`, and `orders` has what `permute` needs for its two orders.
    """

    places: Sequence[int]
    verdict: SwapVerdict
    note: str = ""
    speedup: float | None = None
    miss: Miss | None = None
    part: int = 0
    orders: Sequence[Sequence[str]] = ()


class FunctionAudit:
    """Of each nest, at `most` so many pairs are judged."""

    def __init__(
        self,
        source: Source,
        routine: Routine,
        places: Places,
        asked: Asked,
        ranking: Ranking | None,
        most: int | None,
    ) -> None:
        self._most = most
        self._told: Callable[[Site], tuple[int, str]] = cache(
            lambda s: (places.line(s.instruction, s.block), places.described(s.instruction))
        )
        self._routine, self._places, self._asked, self._ranking = routine, places, asked, ranking
        self._accesses = Accesses(source, routine, inf if most is None else _LARGE)
        pairs = list(combinations_with_replacement(self._accesses.sites, 2))
        given = asked.answers if len(asked.answers) == len(pairs) else [None] * len(pairs)
        self._said = dict(zip(pairs, given, strict=True))

    def nests(
        self,
        name: str,
        loops: Sequence[NaturalLoop],
        models: Sequence[Nest],
        seconds: float,
        sizes: Mapping[str, int] | None,
    ) -> Iterator[tuple[Nest, Audited]]:
        """The work is done in a process that can be stopped, and if it is, again in parts."""
        places, run = self._places, self._asked.run
        found = filter(None, (self._subject(outermost, models) for outermost in loops))
        subjects = sorted(found, key=lambda subject: places.loop_line(subject.loops[0]))
        if not subjects:
            return
        changed = run.changed(self._routine) if isinstance(run, Rewritten) else []
        both = isolated(lambda: (self._analyses(subjects), self._swaps(subjects, changed)), seconds)
        analyses, swaps = both or (
            isolated(lambda: self._analyses(subjects), seconds) or self._analyses(subjects, _LOST),
            isolated(lambda: self._swaps(subjects, changed), seconds)
            or isolated(lambda: self._swaps(subjects, changed, analyses=False), seconds)
            or self._given_up(subjects),
        )
        for subject, (pairs, left_out, vectors), swap in zip(
            subjects, analyses, swaps, strict=True
        ):
            outermost, names = subject.loops[0], tuple(subject.names.values())
            written_in, miss = places.inlined_from(outermost), swap.miss
            if miss and sizes is not None:
                miss = replace(
                    miss, measured=of_orders(subject.nests[swap.part], swap.orders, sizes)
                )
            audited = Audited(
                written_in or name,
                places.loop_line(outermost),
                names,
                pairs,
                tuple(names[at] for at in swap.places),
                swap.verdict,
                swap.note,
                vectors,
                miss,
                swap.speedup,
                name if written_in else "",
                left_out,
            )
            yield subject.nests[swap.part], audited

    def _subject(self, outermost: NaturalLoop, models: Sequence[Nest]) -> Subject | None:
        """None for a loop that can never go round, which polyloop's reader takes apart."""
        loops = [loop for loop in self._routine.graph.loops if loop.header in outermost]
        lines = {self._routine.blocks[loop.header].line for loop in loops}
        subject = Subject(self._accesses, loops, {}, [n for n in models if n.line in lines])
        known = dict(
            pair for nest in subject.nests[::-1] for pair in subject.names_in(nest).items()
        )
        names: dict[NaturalLoop, str] = {}
        for loop in loops:
            counter = self._places.counter(loop)
            is_free = counter not in (None, *map(names.get, loop.outwards()))
            names[loop] = counter if counter and is_free else known.get(loop, loop.header)
        return replace(subject, names=names) if subject.nests else None

    def _analyses(self, subjects: Sequence[Subject], excuse: str = "") -> list[_Analyses]:
        """A pair belongs to the first nest that has one of the two."""
        pairs = defaultdict(list)
        for first, second in self._said:
            if loops := first.loops or second.loops:
                pairs[loops[0]].append((first, second))
        found = []
        for subject in subjects:
            kept = self._riskiest(own := pairs[subject.loops[0]])
            judged = tuple(self._pair(first, second, excuse) for first, second in kept)
            found.append((judged, len(own) - len(kept), tuple(self._vectors(subject, excuse))))
        return found

    def _riskiest(self, pairs: list[tuple[Site, Site]]) -> list[tuple[Site, Site]]:
        """First those with a store, then those in one nest, then those of which LLVM says more."""

        def harmlessness(pair: tuple[Site, Site]) -> tuple[bool, ...]:
            (first, second), answer = pair, self._said[pair]
            is_silent = not answer or answer.levels == ()
            is_read = not (first.writes or second.writes)
            is_far = first.loops[:1] != second.loops[:1]
            return self._accesses.are_apart(*pair), is_read, is_far, is_silent

        if self._most is None:
            return pairs
        if not self._asked.answers:
            return []
        if self._accesses.is_large:
            pairs = [(a, b) for a, b in pairs if a.loops[:1] == b.loops[:1]]
        risky = sum(not any(harmlessness(pair)[:3]) for pair in pairs)
        kept = set(nsmallest(min(self._most, max(risky, _FEW_PAIRS)), pairs, key=harmlessness))
        return [pair for pair in pairs if pair in kept]

    def _pair(self, first: Site, second: Site, excuse: str) -> AuditedPair:
        pair = self._accesses.judged(first, second, self._said[first, second], excuse)
        (line, name), (later, other) = self._told(first), self._told(second)
        return replace(pair, source_line=line, sink_line=later, source_name=name, sink_name=other)

    def _vectors(self, subject: Subject, excuse: str) -> Iterator[AuditedLoop]:
        run = self._asked.run
        names = run.names(self._routine) if isinstance(run, Rewritten) else {}
        for loop, name in subject.names.items():
            if claim := self._asked.claims.get(names.get(loop.header, "")):
                own = {printed: name for name, printed in names.items()}
                lanes = Lanes(self._accesses, loop, self._places, own)
                is_large = self._most is not None and len(lanes.pairs) > self._most
                yield lanes.judged(claim, name, _TOO_MANY if is_large else excuse)

    def _given_up(self, subjects: list[Subject]) -> list[_Swap]:
        run, found = self._asked.run, []
        for subject in subjects:
            order = run.order(self._routine, subject.loops) if isinstance(run, Rewritten) else None
            places = list(map(subject.loops.index, order or subject.loops))
            found.append(_Swap(places, "unknown", "neither the analysis nor the runs finished"))
        return found

    def _swaps(self, subjects: list[Subject], changed: Order, analyses: bool = True) -> list[_Swap]:
        """Without `analyses`, only runs can decide."""
        if not isinstance(run := self._asked.run, Rewritten):
            verdict: SwapVerdict = "crash" if isinstance(run, Crash) else "unknown"
            return [_Swap(range(len(subject.loops)), verdict, str(run)) for subject in subjects]
        orders = {s.loops[0]: run.order(self._routine, s.loops) for s in subjects}
        legal: dict[NaturalLoop, bool | None] = {}
        proposed: dict[NaturalLoop, list[Inputs]] = {loop: [] for loop in changed}
        for subject in subjects if analyses else ():
            if order := orders[loop := subject.loops[0]]:
                legal[loop] = order == subject.loops or subject.is_legal(order)
                if not legal[loop]:
                    proposed[loop] = subject.witnesses(order)
        shown = evidence(run, self._routine, proposed) if proposed.keys() & orders.keys() else {}
        found = []
        for subject in subjects:
            order, own = orders[loop := subject.loops[0]], shown.get(loop, Evidence("agree"))
            swap = _Swap(list(map(subject.loops.index, order or subject.loops)), "unknown")
            if own.outcome != "agree":
                verdict = "wrong" if own.outcome == "differ" else "unknown"
                found.append(replace(swap, verdict=verdict, note=own.note))
            elif order is None:
                found.append(replace(swap, note="its loops cannot be found afterwards"))
            elif not subject.loops[1:]:
                found.append(replace(swap, verdict="none"))
            elif not legal.get(loop):
                why = "it is not proved legal, and no run differs" if analyses else _LOST
                found.append(replace(swap, note=why))
            elif why := subject.skewed(order):
                found.append(replace(swap, note=f"{why} and on the input, but no run differs"))
            else:
                found.append(self._by_merit(swap, subject, order, run))
        return found

    def _by_merit(self, swap: _Swap, subject: Subject, order: Order, run: Rewritten) -> _Swap:
        """Inside a loop that has no model, there may be several nests. The greatest gain counts."""
        if not self._ranking:
            return replace(swap, verdict="right")
        merits = [self._merit(subject, order, nest, self._ranking) for nest in subject.nests]
        known = [(at, merit) for at, merit in enumerate(merits) if isinstance(merit, Merit)]
        swap = replace(swap, speedup=prod(merit.speedup for _, merit in known) if known else None)
        part, best = max(known, key=lambda pair: pair[1].gain, default=(0, Merit(1)))
        if not (better := best.better):
            is_whole = subject.loops[0] in subject.names_in(subject.nests[0])
            why = merits[0] if is_whole else "its outermost loop has no model"
            return (
                replace(swap, note=why) if isinstance(why, str) else replace(swap, verdict="right")
            )
        found = or_reason(lambda: cause_of(subject, better, run, self._said, self._places))
        cause: Cause = "dependence" if isinstance(found, str) else found[0]
        why = f"it sees a dependence, and {found}" if isinstance(found, str) else found[1]
        orders = [loop for loop in order if loop in best.ranked], list(best.ranked)
        old, new = (tuple(map(subject.names.__getitem__, own)) for own in orders)
        line = self._places.loop_line(min(best.ranked, key=lambda loop: loop.depth))
        miss = Miss(line, old, new, best.gain, best.guarded, cause, why)
        given = [loop for loop in subject.loops if loop in best.ranked]
        steps = [[] if own == given else subject.spelt(subject.nests[part], own) for own in orders]
        swap = replace(swap, miss=miss, part=part, orders=steps)
        return replace(swap, verdict="missed", note=f"{miss}. LLVM: {why}")

    def _merit(self, subject: Subject, order: Order, nest: Nest, ranking: Ranking) -> Merit | str:
        if nest.modelled and len(nest.order) < 2:
            return Merit(1)
        renew()
        try:
            return subject.merit(order, nest, ranking(nest))
        except Refused:
            return nest.reason or "its orders cannot be ranked"
