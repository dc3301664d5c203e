"""Conditions, as ordered decision diagrams whose leaves are sets of points.

The tests are those on data, the earliest on top. A table is such a diagram with integers for
leaves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce

import islpy as isl

from polyloop.nest.budget import tick
from polyloop.proof.model.terms import Choice, Integer, Pointer, Term, Truth
from polyloop.tree.closure import closure


def _arms(term: Term) -> tuple[Term, ...]:
    return (term.then, term.otherwise) if isinstance(term, Choice) else ()


def leaves(term: Term) -> list[Term]:
    return sorted(
        (t for t in closure([term], _arms) if not isinstance(t, Choice)), key=lambda t: t.serial
    )


def tests(term: Term) -> list[Term]:
    found = {t.test for t in closure([term], _arms) if isinstance(t, Choice)}
    return sorted(found, key=lambda test: test.serial)


def is_table(term: Term) -> bool:
    """One that was not made here has a site, and may be in any order."""
    nodes = closure([term], _arms)
    return all(
        isinstance(t, Integer | Truth) or (isinstance(t, Choice) and not t.site) for t in nodes
    )


def is_same(first: Term, second: Term) -> bool:
    """Whether they are plainly equal."""
    match first, second:
        case _ if first is second:
            return True
        case Truth(one), Truth(other):
            return bool(one.plain_is_equal(other) or one.is_equal(other))
        case (Integer(value=left), Integer(value=right)) | (
            Pointer(offset=left),
            Pointer(offset=right),
        ):
            is_alike = (
                getattr(first, "base", None) is getattr(second, "base", None)
                and left.keys() == right.keys()
            )
            ways = [
                (t.low, t.high, t.signed, t.unsigned)
                for t in (first, second)
                if isinstance(t, Integer)
            ]
            return (
                is_alike
                and ways[:1] == ways[1:]
                and all(value.plain_is_equal(right[key]) for key, value in left.items())
            )
        case Choice(), Choice():
            return first.test is second.test and _arms(first) == _arms(second)
    return False


def combined(leaf: Callable[..., Term], *diagrams: Term) -> Term:
    """The diagram that has `leaf` of their leaves."""

    ends: list[Term] = []
    node = cache(Choice)

    @cache
    def made(*nodes: Term) -> Term:
        tick()
        inner = [own.test for own in nodes if isinstance(own, Choice)]
        if not inner:
            new = leaf(*nodes)
            if not (known := next((end for end in ends if is_same(end, new)), None)):
                ends.append(new)
            return known or new
        test = min(inner, key=lambda test: test.serial)
        arms = (_arms(n) if isinstance(n, Choice) and n.test is test else (n, n) for n in nodes)
        then, otherwise = (made(*side) for side in zip(*arms, strict=True))
        return then if then is otherwise else node(test, then, otherwise)

    return made(*diagrams)


def _both(first: Truth, second: Truth) -> Truth:
    if first.yes.plain_is_empty() or second.yes.plain_is_universe():
        return first
    if second.yes.plain_is_empty() or first.yes.plain_is_universe():
        return second
    no = None if first.no is None or second.no is None else first.no | (first.yes & second.no)
    return Truth(first.yes & second.yes, no)


def _either(first: Truth, second: Truth) -> Truth:
    if first.yes.plain_is_universe() or second.yes.plain_is_empty():
        return first
    if second.yes.plain_is_universe() or first.yes.plain_is_empty():
        return second
    no = None if first.no is None or second.no is None else first.no & second.no
    return Truth((first.yes | second.yes).coalesce(), no)


def both(first: Term, second: Term) -> Term:
    return combined(_both, first, second)


def either(first: Term, second: Term) -> Term:
    return combined(_either, first, second)


def any_of(conditions: Iterable[Term], false: Term) -> Term:
    return reduce(either, conditions, false)


def negated(condition: Term) -> Term:
    return combined(lambda truth: Truth(truth.otherwise, truth.yes), condition)


def changed(condition: Term, change: Callable[[isl.Set], isl.Set]) -> Term:
    """With each leaf changed."""
    return combined(lambda truth: Truth(change(truth.yes)), condition)


def _sets(condition: Term) -> Iterator[isl.Set]:
    for leaf in leaves(condition):
        assert isinstance(leaf, Truth)
        yield leaf.yes


def may(condition: Term) -> isl.Set:
    """The points at which it holds for some data."""
    return (
        condition.yes
        if isinstance(condition, Truth)
        else reduce(isl.Set.union, _sets(condition)).coalesce()
    )


def must(condition: Term) -> isl.Set:
    """The points at which it holds for all data."""
    return reduce(isl.Set.intersect, _sets(condition))


def exceptions(premise: Term, conclusion: Term) -> isl.Set:
    """The points at which the one may hold without the other."""
    return may(combined(lambda one, other: Truth(one.yes.subtract(other.yes)), premise, conclusion))


def given(condition: Term, care: Term) -> Term:
    """The same wherever `care` holds, with as few tests as are easily saved."""
    if isinstance(condition, Truth):
        return condition
    plain = Truth(may(both(condition, care)))
    if exceptions(both(care, plain), condition).is_empty():
        return plain

    @cache
    def cut(node: Term, wanted: Term) -> Term:
        if not (isinstance(node, Choice) and isinstance(wanted, Choice)):
            return node
        test = min(node.test, wanted.test, key=lambda test: test.serial)
        arms, cares = (_arms(n) if n.test is test else (n, n) for n in (node, wanted))
        pairs = zip(arms, cares, strict=True)
        live = [
            cut(arm, own)
            for arm, own in pairs
            if isinstance(own, Choice) or not may(own).is_empty()
        ]
        if len(live) < 2 or live[0] is live[1]:
            return (live or arms)[0]
        return Choice(test, *live) if node.test is test else node

    return combined(lambda leaf: leaf, cut(condition, care))


def hinging(condition: Term, test: Term, false: Term) -> Term:
    """Where it depends on the outcome of this test."""

    @cache
    def made(node: Term) -> Term:
        if not isinstance(node, Choice):
            return false
        if node.test is test:
            return either(
                both(node.then, negated(node.otherwise)), both(node.otherwise, negated(node.then))
            )
        return Choice(node.test, made(node.then), made(node.otherwise))

    return made(condition)
