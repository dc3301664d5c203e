"""Running iterations in the lanes of vectors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.errors import InputError, Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest, Statement
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched, sketched_by
from polyloop.transform.split import has_tests_on
from polyloop.tree.expr import symbols
from polyloop.tree.lanes import is_plain
from polyloop.tree.stmt import assigned

_MOST_VECTORS = 8


def _candidates(nest: Nest) -> Iterator[Arguments]:
    for chain in moves.chains(nest):
        if not any(band.vectors for band in chain):
            yield from ((band,) for band in chain[-2:] if not band.tile and suits(nest, band))


def suits(nest: Nest, band: Band) -> bool:
    """Whether all the code in the loop has a form in vectors."""
    found = [placement.statement for placement in schedule.inside(nest, band)]
    changed = {symbol for statement in found for symbol in assigned(statement.body)}

    def fits(statement: Statement) -> bool:
        index = band.index[statement.name]
        own = (c for at, c in enumerate(statement.counters) if index.involves_dims(sets.IN, at, 1))
        moving = {*changed, *statement.bindings, *(counter.symbol for counter in own)}
        is_free = not (statement.guards or has_tests_on(nest, statement, band.counter.root))
        return is_free and is_plain(statement.body, lambda e: not moving.isdisjoint(symbols(e)))

    return all(map(fits, found)) and all(_in_step(p, band) for p in schedule.inside(nest, band))


def _in_step(placement: Placement, band: Band) -> bool:
    """Whether the loops inside run alike for all iterations of the band."""
    at, depth = placement.bands.index(band), len(placement.bands)
    points = schedule.points(placement, depth).range()
    outer = points.eliminate(sets.SET, at + 1, depth - at - 1)
    return at + 1 == depth or (outer & points.eliminate(sets.SET, at, 1)).is_subset(points)


def _marked(nest: Nest, band: Band, vectors: int) -> Nest:
    marked = replace(band, vectors=vectors)
    return replace(nest, schedule=schedule.replaced(nest.schedule, band, (marked,)))


@sketched_by(_marked)
@searched(_candidates, moves.EMITTING, 0.3)
def vectorize(nest: Nest, loop: str, vectors: int = 1) -> Nest:
    """Write a loop in vector types, with so many vectors in each turn. The loops inside stay.

        for i: for k: S(i, k)   ->   for i by 8: for k: S(i..i+7, k)

    Raises `Illegal`, with a witness, if the loop carries a dependence. Code that vectors cannot
    express is left to the compiler.
    """
    if not 1 <= vectors <= _MOST_VECTORS:
        raise InputError(f"a turn of a loop can have 1 to {_MOST_VECTORS} vectors, not {vectors}")
    return names.each_named(nest, loop, lambda nest, band: _vectorized(nest, band, vectors))


def _vectorized(nest: Nest, band: Band, vectors: int) -> Nest:
    name = band.counter.name
    if band.unrolled or band.tile:
        raise Unknown(f"cannot vectorize {name}: it is unrolled, or runs over tiles")
    at_once = schedule.replaced(nest.schedule, band, (replace(band, threads=True),))
    result = replace(rescheduled(nest, at_once, f"vectorize {name}"), schedule=nest.schedule)
    result = _marked(result, band, vectors)
    return remarked(result, "vectorize", "Vectorized", f"{name} runs in vectors")
