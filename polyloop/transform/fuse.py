"""Loop fusion."""

from __future__ import annotations

from collections.abc import Iterator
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
    later = shifted(second, delay)
    own = {leaf.statement: later.index[leaf.statement] for leaf in schedule.leaves(later.body)}
    body = *first.body, *second.body
    loop = Band(first.counter, {**first.index, **own}, body, first.tile, first.flipped)
    return merged(nest, first, second, loop, f"fuse {first.counter.name} and {second.counter.name}")


def siblings(nest: Nest, band: Band) -> Tree:
    path = schedule.path_of(nest, band)
    return schedule.band_at(nest, path[:-1]).body if path[1:] else nest.schedule


def merged(nest: Nest, first: Band, last: Band, loop: Band, action: str) -> Nest:
    """With one loop for those from `first` to `last`. Statements between go before it, or after."""
    around = siblings(nest, first)
    run = around[around.index(first) : around.index(last) + 1]
    between, refusal = [node for node in run if not isinstance(node, Band)], None
    places: list[Tree] = [(*between, loop), (loop, *between)]
    for middle in dict.fromkeys(places):
        tree = nest.schedule
        for node in reversed(run):
            tree = schedule.replaced(tree, node, middle if node is first else ())
        try:
            return rescheduled(nest, tree, action)
        except Refused as error:
            refusal = refusal or error
    assert refusal
    raise refusal


def join(nest: Nest) -> Nest:
    """The reader does this one: it takes outermost loops that follow each other as one nest."""
    return nest


def inside(nest: Nest) -> Nest:
    """The pipeline does this one: it takes the nests inside one by one, if those are freer."""
    return nest
