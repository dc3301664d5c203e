"""Looking through the terms that only pass a value on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import islpy as isl

from polyloop.nest.budget import tick
from polyloop.proof.model.space import Space, coalesced
from polyloop.proof.model.terms import Choice, Flow, Op, Source, Term, parts
from polyloop.tree.closure import closure

_PIECES = 2


class Heads:
    """A head is a term that computes something, or a `Flow` on a cycle that only copies."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._heads: dict[Term, Sequence[Source]] = {}
        self._open: set[Term] = set()
        self._tests: dict[Term, tuple[Term, ...]] = {}
        self._closed: dict[Term, bool] = {}

    def of(self, term: Term) -> Sequence[Source]:
        if not isinstance(term, Flow) or term in self._open:
            return [Source(term, self._space.everywhere)]
        if term not in self._heads:
            self._open.add(term)
            try:
                self._heads[term] = self._merged(term)
            finally:
                self._open.remove(term)
        return self._heads[term]

    def _merged(self, flow: Flow) -> list[Source]:
        here: dict[Term, isl.Set] = {}
        moved: dict[Term, isl.Map] = {}
        for source in flow.sources:
            move = None if source.move is None else source.move.intersect_domain(source.where)
            for head in self.of(source.term):
                tick()
                term = head.term
                if move is None and head.move is None:
                    where = source.where & head.where
                    if not where.is_empty():
                        here[term] = here[term] | where if term in here else where
                    continue
                if move is None and head.move is not None:
                    own = head.move.intersect_domain(source.where)
                elif move is not None:
                    own = (
                        move.intersect_range(head.where)
                        if head.move is None
                        else move.apply_range(head.move)
                    )
                if not own.is_empty():
                    own = own.apply_range(self.narrowing(term))
                    moved[term] = moved[term] | own if term in moved else own
        if flow in moved and (ends := self._around(flow, here, moved)) is not None:
            moved = ends
        found = [Source(term, where.coalesce()) for term, where in here.items()]
        return found + [
            Source(term, self._space.everywhere, coalesced(move)) for term, move in moved.items()
        ]

    def _around(
        self, flow: Flow, here: dict[Term, isl.Set], moved: dict[Term, isl.Map]
    ) -> dict[Term, isl.Map] | None:
        """Where a value comes from that is passed on round a loop. isl's closure is only a
        guess.
        """
        step = coalesced(moved[flow])
        if step.n_basic_map() > _PIECES:
            return None
        closed = step.transitive_closure()[0]
        found = {term: move for term, move in moved.items() if term is not flow}
        for term in {**here, **found}:
            ends = [found[term]] if term in found else []
            ends += [self.narrowing(term).intersect_domain(here[term])] if term in here else []
            end = reduce(isl.Map.union, ends)
            far = coalesced(closed.apply_range(end))
            if not step.apply_range(end | far).is_equal(far):
                return None
            found[term] = found[term] | far if term in found else far
        return {term: move for term, move in found.items() if not move.is_empty()}

    def narrowing(self, term: Term) -> isl.Map:
        """To the points that stand for the instances of a term."""
        if term.site:
            return self._space.narrowing(len(term.site.loops), bool(term.site.lanes))
        is_fixed = (
            getattr(term, "constant", None) is not None
            or isinstance(term, Op)
            or not (
                isinstance(term, Choice)
                or hasattr(term, "value")
                or hasattr(term, "offset")
                or hasattr(term, "yes")
            )
        )
        return self._space.narrowing(0, False) if is_fixed else self._space.identity

    def tests(self, term: Term) -> tuple[Term, ...]:
        """Those that it makes at the same point, the outermost first."""
        if term not in self._tests:
            inner = (
                (h.term for h in self.of(term) if h.move is None)
                if isinstance(term, Flow)
                else parts(term)
            )
            own = [term.test] if isinstance(term, Choice) else []
            self._tests[term] = tuple(
                dict.fromkeys([*own, *(t for part in inner for t in self.tests(part))])
            )
        return self._tests[term]

    def is_closed(self, term: Term) -> bool:
        """Whether all of it is computed at the same point."""
        if term not in self._closed:
            if isinstance(term, Flow):
                self._closed[term] = all(
                    h.move is None and self.is_closed(h.term) for h in self.of(term)
                )
            else:
                self._closed[term] = all(map(self.is_closed, parts(term)))
        return self._closed[term]

    def cone(self, term: Term) -> set[Term]:
        """All that it is made of, at any point."""
        return closure([term], parts)
