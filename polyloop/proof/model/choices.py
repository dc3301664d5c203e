"""Terms that are one of several others, or another at another point."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import islpy as isl

from polyloop.proof.model.conditions import combined, is_same, is_table, leaves, may
from polyloop.proof.model.polynomial import Polynomial, summed
from polyloop.proof.model.terms import (
    UNDEFINED,
    Cases,
    Choice,
    Flow,
    Integer,
    Pointer,
    Site,
    Source,
    Term,
    Truth,
)
from polyloop.proof.model.world import World

Part = tuple[isl.Set, Term]


def cases(world: World, parts: Sequence[Part], site: Site) -> Term:
    """One term of those that hold on disjoint parts of the site."""
    space = world.space
    if len(parts) > 1:
        parts = [
            (where, term) for where, term in parts if space.matters(where & site.domain)
        ] or parts[:1]
    sets, terms = [where for where, _ in parts], [term for _, term in parts]
    if all(is_same(terms[0], term) and type(term) is not Integer for term in terms[1:]):
        return terms[0]
    if all(map(is_table, terms)) and any(isinstance(term, Choice) for term in terms):
        return combined(lambda *own: cases(world, list(zip(sets, own, strict=True)), site), *terms)

    def piecewise(values: Sequence[Polynomial]) -> Polynomial:
        zero, monomials = space.constant(0), dict.fromkeys(m for value in values for m in value)
        own = (
            (m, zip(sets, (value.get(m, zero) for value in values), strict=True)) for m in monomials
        )
        return summed((monomial, space.cases(pieces, site.domain)) for monomial, pieces in own)

    if len(truths := [term for term in terms if isinstance(term, Truth)]) == len(terms):
        pairs = list(zip(sets, truths, strict=True))
        yes = space.union(where & truth.yes for where, truth in pairs).coalesce()
        return Truth(yes, space.union(where & truth.otherwise for where, truth in pairs).coalesce())
    if len(numbers := [term for term in terms if isinstance(term, Integer)]) == len(terms):
        low, high = min(n.low for n in numbers), max(n.high for n in numbers)
        ways = all(n.signed for n in numbers), all(n.unsigned for n in numbers)
        return Integer(numbers[0].bits, piecewise([n.value for n in numbers]), low, high, *ways)
    pointers = [term for term in terms if isinstance(term, Pointer)]
    if len(pointers) == len(terms) and len({pointer.base for pointer in pointers}) == 1:
        return Pointer(pointers[0].base, piecewise([pointer.offset for pointer in pointers]))
    sources = [Source(world.data(t, replace(site, domain=site.domain & w)), w) for w, t in parts]
    return Cases(lambda: sources, site=site)


def choose(world: World, condition: Term, then: Term, otherwise: Term, site: Site) -> Term:
    """Data is chosen in the order of the code, so that both versions get the same shape."""

    def plainly(truth: Term, one: Term, other: Term) -> Term:
        assert isinstance(truth, Truth)
        if truth.yes.plain_is_empty() or site.domain.is_subset(truth.yes):
            return other if truth.yes.plain_is_empty() else one
        return cases(world, [(truth.yes, one), (truth.otherwise, other)], site)

    if then is otherwise:
        return then
    if is_table(then) and is_table(otherwise):
        return combined(plainly, condition, then, otherwise)
    if isinstance(condition, Truth):
        return plainly(condition, then, otherwise)
    whole, possible = site, may(condition)
    site = replace(site, domain=site.domain & possible)

    @cache
    def nested(node: Term) -> Term:
        if not isinstance(node, Choice):
            return world.data(plainly(node, then, otherwise), site)
        arms = nested(node.then), nested(node.otherwise)
        return arms[0] if arms[0] is arms[1] else Choice(node.test, *arms, site=site)

    chosen, site = nested(condition), whole
    return plainly(Truth(possible), chosen, otherwise)


class Move:
    """Takes terms from one point to another. Some counters take the values of `targets`, as in
    `pairs`.
    """

    def __init__(
        self, world: World, targets: Mapping[int, isl.PwAff], pairs: isl.Map | None = None
    ) -> None:
        self._world, self._counter = world, min(targets)
        self._function = world.space.setting(self._counter, targets[self._counter])
        for at, target in targets.items():
            self._function = self._function.set_pw_aff(at, target)
        self._pairs = isl.Map.from_pw_multi_aff(self._function) if pairs is None else pairs
        self._tests: dict[Term, Term] = {}

    def _ignores(self, term: Term) -> bool:
        if term is UNDEFINED or (not term.site and self._world.key(term) is not None):
            return True
        if not term.site:
            return False
        is_lane = self._counter == self._world.space.lane
        return not term.site.lanes if is_lane else len(term.site.loops) <= self._counter

    def of(self, term: Term, site: Site) -> Term:
        world = self._world
        match term:
            case _ if self._ignores(term):
                return term
            case Integer():
                return replace(
                    term, value=world.algebra.moved(term.value, self._function, site.domain)
                )
            case Pointer(base, offset):
                return Pointer(base, world.algebra.moved(offset, self._function, site.domain))
            case Truth():
                return Truth(self._before(term.yes), self._before(term.otherwise))
            case Choice(test, then, otherwise) if not term.site and len(leaves(term)) < 16:
                if test not in self._tests:
                    self._tests[test] = self.of(test, site)
                condition = world.result(self._tests[test], "i1")
                return choose(world, condition, self.of(then, site), self.of(otherwise, site), site)
            case Cases():
                parts = [(self._before(source.where), source.term) for source in term.sources]
                live = [(w, t) for w, t in parts if world.space.matters(w & site.domain)] or parts[
                    :1
                ]
                return cases(world, [(w, self.of(t, site)) for w, t in live], site)
        return Flow(lambda: [Source(term, world.space.everywhere, self._pairs)], site=site)

    def _before(self, where: isl.Set) -> isl.Set:
        return where.preimage_pw_multi_aff(self._function)
