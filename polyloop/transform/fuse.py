"""Loop fusion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from polyloop.errors import NoSuchLoop, Refused
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest, Tree
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.shift import shifted


def _candidates(nest: Nest) -> Iterator[Arguments]:
    for pair in neighbours(nest.schedule):
        yield from (pair, (*pair, 1), (*pair, 2))


@searched(_candidates, moves.GROUPING, 0.3)
def fuse(nest: Nest, first: str, second: str | None = None, delay: int = 0) -> Nest:
    """Merge two loops that follow each other. With one name, merge all such loops of that name.

        for i: S(i)            ->   for i: S(i); T(i)
        for j: T(j)

    The later loop runs `delay` iterations behind.
    Raises `Illegal`, with a witness, if a dependence would be reversed.
    """
    second = second or first
    for name in (first, second):
        names.named(nest, name)
    before = nest

    def wanted(pair: tuple[Band, Band]) -> bool:
        return any(
            names.is_named(a, first) and names.is_named(b, second) for a, b in (pair, pair[::-1])
        )

    while pair := next(filter(wanted, neighbours(nest.schedule)), None):
        nest = _fused(nest, *pair, delay)
    if nest is before:
        raise NoSuchLoop(f"no loops named {first} and {second} follow each other")
    late = f", shifted by {delay}" if delay else ""
    return remarked(nest, "fuse", "Fused", f"fused {first} and {second}{late}")


def neighbours(tree: Tree) -> Iterator[tuple[Band, Band]]:
    """The pairs of sibling loops with no other loop between them, outermost first."""
    loops = [node for node in tree if isinstance(node, Band)]
    for first, second in pairwise(loops):
        # The parts of a statement that was split share one index in each loop.
        own, other = ({leaf.statement for leaf in schedule.leaves(b.body)} for b in (first, second))
        if own.isdisjoint(other) and not first.unrolled and not second.unrolled:
            yield first, second
    for loop in loops:
        yield from neighbours(loop.body)


def _fused(nest: Nest, first: Band, second: Band, delay: int) -> Nest:
    """Statements between the two go before the merged loop, or else after it."""
    placement = schedule.inside(nest, first)[0]
    depth = placement.bands.index(first)
    siblings = placement.bands[depth - 1].body if depth else nest.schedule
    start, end = siblings.index(first), siblings.index(second)
    between, later = siblings[start + 1 : end], shifted(second, delay)
    index = {
        **first.index,
        **{leaf.statement: later.index[leaf.statement] for leaf in schedule.leaves(later.body)},
    }
    merged = Band(first.counter, index, (*first.body, *second.body), first.tile, first.flipped)

    refusal = None
    for middle in dict.fromkeys([(*between, merged), (merged, *between)]):
        tree = (*siblings[:start], *middle, *siblings[end + 1 :])
        if depth:
            parent = placement.bands[depth - 1]
            tree = schedule.replaced(nest.schedule, parent, (replace(parent, body=tree),))
        try:
            return rescheduled(nest, tree, f"fuse {first.counter.name} and {second.counter.name}")
        except Refused as error:
            refusal = refusal or error
    assert refusal
    raise refusal


def join(nest: Nest) -> Nest:
    """The reader does this one: it takes outermost loops that follow each other as one nest."""
    return nest
